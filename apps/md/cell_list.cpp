#include "md/cell_list.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace apps::md {

CellList::CellList(const Vector& low, const Vector& high) : low_(low) {
  constexpr double least_side = (cutoff + skin) / reach;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double length = high[axis] - low[axis];
    const double inner = std::max(1.0, std::floor(length / least_side));
    inverse_side_[axis] = 1 / std::max(length / inner, least_side);
    counts_[axis] = static_cast<std::ptrdiff_t>(inner) + (2 * reach);
  }
}

void CellList::sort(std::span<const Vector> positions, bool are_ghosts) {
  const std::ptrdiff_t margin = are_ghosts ? 0 : reach;
  cells_.resize(positions.size());
  starts_.assign(cell_count() + 1, 0);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    std::ptrdiff_t cell = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto along = static_cast<std::ptrdiff_t>(
          ((positions[i][axis] - low_[axis]) * inverse_side_[axis]) + reach);
      cell = (cell * counts_[axis]) + std::clamp(along, margin, counts_[axis] - 1 - margin);
    }
    cells_[i] = static_cast<std::uint32_t>(cell);
    ++starts_[cell];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(positions.size());
  for (auto i = static_cast<std::uint32_t>(positions.size()); i-- > 0;)
    order_[--starts_[cells_[i]]] = i;
}

}  // namespace apps::md
