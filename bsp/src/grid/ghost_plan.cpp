#include "grid/ghost_plan.hpp"

#include <bsp/core/function_ref.hpp>

#include "core/sorted_set.hpp"

namespace bsp::detail {
namespace {

/// A stretch of a block and its ghosts along one axis that has a single owner.
struct AxisStretch {
  int owner;
  Index first;
  Index first_at_owner;
  Index length;
  bool is_ghost;
};

using Stretches = std::array<std::vector<AxisStretch>, 3>;

/// The stretches of a rank that owns any points, in rising order.
Stretches stretches_of(const GridLayout& layout, int rank) {
  const Box<3> owned = layout.owned(rank);
  const Box<3> ghosted = layout.ghosted(rank);
  Stretches all;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index size = layout.size[axis];
    const bool wraps = layout.periodic[axis];
    const Index end = wraps ? ghosted.end[axis] : std::min(ghosted.end[axis], size);
    for (Index at = wraps ? ghosted.first[axis] : std::max<Index>(ghosted.first[axis], 0);
         at < end;) {
      const Index source = ((at % size) + size) % size;
      const int owner = layout.block_of(axis, source);
      const Index length = std::min(end - at, layout.first_of(axis, owner + 1) - source);
      all[axis].push_back({owner, at, source, length, at != owned.first[axis]});
      at += length;
    }
  }
  return all;
}

/// Calls `visit` with the owner of each box of ghosts, the box, and the same at its owner.
void for_each_ghost_box(const GridLayout& layout, const Stretches& stretches,
                        FunctionRef<void(int, const Box<3>&, const Box<3>&)> visit) {
  const Box<3> choices{
      {}, {std::ssize(stretches[0]), std::ssize(stretches[1]), std::ssize(stretches[2])}};
  choices.for_each([&](Index i, Index j, Index k) {
    const std::array chosen{stretches[0][i], stretches[1][j], stretches[2][k]};
    const auto ghost_axes = std::ranges::count_if(chosen, &AxisStretch::is_ghost);
    if (ghost_axes == 0 || (ghost_axes > 1 && layout.stencil == Stencil::star)) return;
    Box<3> here;
    Box<3> there;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      here.first[axis] = chosen[axis].first;
      here.end[axis] = chosen[axis].first + chosen[axis].length;
      there.first[axis] = chosen[axis].first_at_owner;
      there.end[axis] = chosen[axis].first_at_owner + chosen[axis].length;
    }
    visit(layout.rank_at({chosen[0].owner, chosen[1].owner, chosen[2].owner}), here, there);
  });
}

/// The stretches of `rank` that `owner` has.
Stretches stretches_from(const GridLayout& layout, int rank, int owner) {
  Stretches all = stretches_of(layout, rank);
  const std::array<int, 3> at = layout.coordinates_of(owner);
  for (std::size_t axis = 0; axis < 3; ++axis)
    std::erase_if(all[axis], [&](const AxisStretch& stretch) { return stretch.owner != at[axis]; });
  return all;
}

}  // namespace

std::vector<GridPartner> plan_ghosts(const GridLayout& layout) {
  if (layout.owned(layout.rank).empty()) return {};
  // All ranks have ghosts of the same width, so those that lend to this one also borrow from it.
  std::vector<int> ranks;
  for_each_ghost_box(layout, stretches_of(layout, layout.rank),
                     [&](int owner, const Box<3>&, const Box<3>&) { ranks.push_back(owner); });
  sort_and_drop_repeats(ranks);

  std::vector<GridPartner> partners;
  for (const int rank : ranks) {
    GridPartner& partner = partners.emplace_back(GridPartner{rank});
    for_each_ghost_box(layout, stretches_from(layout, layout.rank, rank),
                       [&](int, const Box<3>& here, const Box<3>&) {
                         partner.ghosts.push_back(here);
                         partner.ghost_points += here.size();
                       });
    for_each_ghost_box(layout, stretches_from(layout, rank, layout.rank),
                       [&](int, const Box<3>&, const Box<3>& there) {
                         partner.lent.push_back(there);
                         partner.lent_points += there.size();
                       });
  }
  return partners;
}

}  // namespace bsp::detail
