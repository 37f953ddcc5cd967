#pragma once

#include <vector>

#include <bsp/grid/layout.hpp>

namespace bsp::detail {

/// What a rank of a Grid trades with one other, or with itself across a periodic axis. One's `lent`
/// boxes match the other's `ghosts`, in order.
struct GridPartner {
  int rank;
  std::vector<Box<3>> lent{};
  std::vector<Box<3>> ghosts{};
  std::size_t lent_points = 0;
  std::size_t ghost_points = 0;
};

/// The partners of `layout.rank`, sorted by rank. It does not communicate.
[[nodiscard]] std::vector<GridPartner> plan_ghosts(const GridLayout& layout);

}  // namespace bsp::detail
