#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "io/matrix_market_banner.hpp"

namespace apps::io {

/// One entry of a matrix. Rows and columns count from 0.
struct MatrixEntry {
  std::int64_t row;
  std::int64_t column;
  double value;
};

/// One rank's part of a file's entries, as they are stored: symmetry is not expanded, and
/// duplicates are not added. Lower ranks have earlier lines.
struct MatrixShare {
  MatrixHeader header;
  std::vector<MatrixEntry> entries;
};

/// Collective. Throws Refusal, with the file, the line and the cause.
[[nodiscard]] MatrixShare read_matrix_market(bsp::World& world, const std::string& path);

}  // namespace apps::io
