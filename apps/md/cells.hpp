#pragma once

#include <algorithm>
#include <cmath>

#include "md/lennard_jones.hpp"

namespace apps::md {

/// Cells in and around a rank's block, such that all atoms within the cut-off and skin of one are
/// at most `reach` cells away along each axis. Cells along the last axis are consecutive.
class Cells {
 public:
  static constexpr int reach = 2;

  Cells(const Vector& low, const Vector& high) : low_(low) {
    constexpr double least_side = (cutoff + skin) / reach;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double length = high[axis] - low[axis];
      const double inner = std::max(1.0, std::floor(length / least_side));
      inverse_side_[axis] = 1 / std::max(length / inner, least_side);
      counts_[axis] = static_cast<std::ptrdiff_t>(inner) + (2 * reach);
    }
  }

  /// Without `is_ghost`, the position counts as inside the block, however it rounds.
  [[nodiscard]] constexpr std::ptrdiff_t cell_of(const Vector& position, bool is_ghost) const {
    const std::ptrdiff_t margin = is_ghost ? 0 : reach;
    std::ptrdiff_t cell = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto along = static_cast<std::ptrdiff_t>(
          ((position[axis] - low_[axis]) * inverse_side_[axis]) + reach);
      cell = (cell * counts_[axis]) + std::min(std::max(along, margin), counts_[axis] - 1 - margin);
    }
    return cell;
  }

  [[nodiscard]] constexpr std::ptrdiff_t cell_count() const {
    return counts_[0] * counts_[1] * counts_[2];
  }
  /// The difference in number between a cell and the one so many further along the first two axes.
  [[nodiscard]] constexpr std::ptrdiff_t row_offset(int i, int j) const {
    return ((i * counts_[1]) + j) * counts_[2];
  }

 private:
  Vector low_;
  Vector inverse_side_{};
  /// With `reach` cells of ghosts at each end.
  std::array<std::ptrdiff_t, 3> counts_{};
};

}  // namespace apps::md
