#include <fmt/format.h>

#include <bsp/grid/grid.hpp>

#include "distribution/rank_grid.hpp"
#include "grid/grid_exchange.hpp"

namespace bsp::detail {
namespace {

void require_valid_sizes(const Team& team, const GridLayout& layout, const Site& site) {
  const auto refuse = [&](std::string_view limit) {
    team.throw_usage(fmt::format("a Grid of {} with ghosts {} is refused: {}", layout.size_text(),
                                 layout.point_text(layout.ghosts), limit),
                     &site);
  };
  double points = 1;
  double images = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto size = static_cast<double>(layout.size[axis]);
    const auto ghosts = static_cast<double>(layout.ghosts[axis]);
    if (size < 1) refuse("each axis needs at least 1 point");
    if (ghosts < 0) refuse("a ghost layer is at least 0 wide");
    points *= size + (2 * ghosts);
    if (layout.periodic[axis]) images *= 1 + (2 * ghosts / size);
  }
  if (points > 0x1p62) refuse("the most is 2^62 points");
  if (images > 1e6) refuse("the ghosts may repeat a periodic grid at most a million times");
}

GridLayout completed_layout(const Team& team, GridLayout layout, const Site& site) {
  require_valid_sizes(team, layout, site);
  const auto sizes = std::span(layout.size).last(layout.dimensions);
  const auto ranks = std::span(layout.ranks).last(layout.dimensions);
  const std::vector<double> lengths(sizes.begin(), sizes.end());
  std::ranges::copy(choose_rank_grid(team, lengths, ranks, true, site), ranks.begin());
  return layout;
}

}  // namespace

GridHandle::GridHandle(World& world, GridLayout layout, const Site& site)
    : state_(std::make_shared<GridExchange>(world, completed_layout(team_of(world), layout, site),
                                            site)) {}

std::shared_ptr<const GridLayout> GridHandle::layout() const {
  return state_->layout();
}

Pending<void> GridHandle::start(std::span<const FieldData> fields, const Site& site,
                                const Accumulator& accumulator, std::shared_ptr<void> op) const {
  state_->require_own(fields, site);
  if (!fields.empty() && fields[0].on_device != nullptr)
    return Pending<void>(fields[0].on_device->start_fill(state_, fields, site));
  state_->start(fields, site, accumulator, std::move(op));
  return Pending<void>(PendingHandle(state_));
}

}  // namespace bsp::detail
