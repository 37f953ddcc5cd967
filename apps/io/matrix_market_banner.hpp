#pragma once

#include <cstdint>

#include "io/line_share.hpp"

namespace apps::io {

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric };

/// What a Matrix Market file says before its entries.
struct MatrixHeader {
  bool is_dense = false;
  bool is_pattern = false;
  /// A `vector` file, whose entries have no column.
  bool is_vector = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  /// As stored, so without the mirrored half.
  std::int64_t entry_count = 0;
  /// Just after the size line.
  Position end;
};

/// Whether `line` starts as "%%MatrixMarket" does.
[[nodiscard]] bool is_matrix_banner(std::string_view line);

/// Throws BadLine, with `text` just after that line.
[[nodiscard]] MatrixHeader read_matrix_header(SharedText& text);

/// `line` up to its comment.
[[nodiscard]] std::string_view without_comment(std::string_view line);

}  // namespace apps::io
