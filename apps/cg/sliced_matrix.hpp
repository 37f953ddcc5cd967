#pragma once

#include <algorithm>
#include <vector>

#include "cg/vectors.hpp"

namespace apps::cg {

/// A sparse matrix in sliced ELLPACK format, with one slice of rows per warp. A slice is stored
/// column by column and padded with zeros to its longest row, so that a warp's loads are coalesced
/// and its threads loop equally often.
struct SlicedMatrix {
  static constexpr std::size_t slice_rows = 32;

  explicit SlicedMatrix(const SparseRows& matrix) {
    const std::size_t rows = matrix.diagonal.size();
    const auto length_of = [&](std::size_t row) -> std::size_t {
      return matrix.starts[row + 1] - matrix.starts[row];
    };
    for (std::size_t top = 0; top < rows; top += slice_rows) {
      const std::size_t end = std::min(rows, top + slice_rows);
      std::size_t longest = 0;
      for (std::size_t row = top; row < end; ++row) longest = std::max(longest, length_of(row));
      const std::size_t start = starts.back();
      starts.push_back(start + (longest * slice_rows));
      columns.resize(starts.back(), static_cast<int>(top));
      values.resize(starts.back());
      for (std::size_t row = top; row < end; ++row) {
        for (std::size_t k = 0; k < length_of(row); ++k) {
          const std::size_t place = start + (k * slice_rows) + (row - top);
          columns[place] = matrix.columns[matrix.starts[row] + k];
          values[place] = matrix.values[matrix.starts[row] + k];
        }
      }
    }
  }

  /// The offset of each slice in `columns` and `values`, followed by the end of the last.
  std::vector<std::size_t> starts{0};
  std::vector<int> columns;
  std::vector<double> values;
};

}  // namespace apps::cg
