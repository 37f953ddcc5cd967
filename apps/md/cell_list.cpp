#include "md/cell_list.hpp"

#include <numeric>

namespace apps::md {

void CellList::sort(std::span<const Vector> positions, bool are_ghosts) {
  cells_.resize(positions.size());
  starts_.assign(cell_count() + 1, 0);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::ptrdiff_t cell = cell_of(positions[i], are_ghosts);
    cells_[i] = static_cast<std::uint32_t>(cell);
    ++starts_[cell];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  order_.resize(positions.size());
  for (auto i = static_cast<std::uint32_t>(positions.size()); i-- > 0;)
    order_[--starts_[cells_[i]]] = i;
}

}  // namespace apps::md
