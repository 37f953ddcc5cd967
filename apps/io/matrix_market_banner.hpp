#pragma once

#include <cstdint>

#include "io/line_share.hpp"

namespace apps::io {

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric };

/// The header of a Matrix Market file: its banner and its size line.
struct MatrixHeader {
  bool is_dense = false;
  bool is_pattern = false;
  /// A `vector` file, whose entries have no column.
  bool is_vector = false;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
  /// The number of stored entries, which excludes the mirrored half of a symmetric matrix.
  std::int64_t entry_count = 0;
  /// The position just after the size line.
  Position end;
};

/// Whether `line` starts as "%%MatrixMarket" does.
[[nodiscard]] bool is_matrix_banner(std::string_view line);

/// Reads the banner and the size line. Throws BadLine, leaving `text` just after the faulty line.
[[nodiscard]] MatrixHeader read_matrix_header(SharedText& text);

/// `line` up to its comment.
[[nodiscard]] std::string_view without_comment(std::string_view line);

}  // namespace apps::io
