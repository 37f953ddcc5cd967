#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "md/cells.hpp"

namespace apps::md {

/// Sorts positions into Cells.
class CellList : public Cells {
 public:
  using Cells::Cells;

  /// See `cell_of` for `are_ghosts`.
  void sort(std::span<const Vector> positions, bool are_ghosts);
  /// Indices of the positions, by cell.
  [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }
  /// Where a cell starts in `order`. The next cell's start is its end.
  [[nodiscard]] std::uint32_t start(std::ptrdiff_t cell) const { return starts_[cell]; }

 private:
  std::vector<std::uint32_t> cells_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> order_;
};

}  // namespace apps::md
