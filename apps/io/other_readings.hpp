#pragma once

#include <cstdint>
#include <string>

#include "io/edge_layout.hpp"

namespace apps::io {

/// Of the edges after a file's first.
struct LaterEdges {
  std::uint64_t count = 0;
  std::uint64_t least_id = ~std::uint64_t{0};
  std::uint64_t largest_id = 0;
};

/// Several formats are rows of numbers too, and only their shape tells them from an edge list.
/// Returns what else the file may be and what to do about it, or nothing.
[[nodiscard]] std::string find_other_reading(const TableStart& table, const EdgeLayout& layout,
                                             const LaterEdges& later);

}  // namespace apps::io
