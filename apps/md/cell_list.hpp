#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "md/lennard_jones.hpp"

namespace apps::md {

/// Sorts positions in and around a rank's block into cells, so that all within the cut-off and skin
/// of one are at most `reach` cells away along each axis. Cells along the last axis are
/// consecutive.
class CellList {
 public:
  static constexpr int reach = 2;

  CellList(const Vector& low, const Vector& high);

  /// Without `are_ghosts`, the positions count as inside the block, however they round.
  void sort(std::span<const Vector> positions, bool are_ghosts);
  /// Indices of the positions, by cell.
  [[nodiscard]] std::span<const std::uint32_t> order() const { return order_; }
  /// Where a cell starts in `order`. The next cell's start is its end.
  [[nodiscard]] std::uint32_t start(std::ptrdiff_t cell) const { return starts_[cell]; }

  [[nodiscard]] std::ptrdiff_t cell_count() const { return counts_[0] * counts_[1] * counts_[2]; }
  /// The difference in number between a cell and the one so many further along the first two axes.
  [[nodiscard]] std::ptrdiff_t row_offset(int i, int j) const {
    return ((i * counts_[1]) + j) * counts_[2];
  }

 private:
  Vector low_;
  Vector inverse_side_{};
  /// With `reach` cells of ghosts at each end.
  std::array<std::ptrdiff_t, 3> counts_{};
  std::vector<std::uint32_t> cells_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> order_;
};

}  // namespace apps::md
