#include "particles/domain_blocks.hpp"

#include <cmath>
#include <limits>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "distribution/rank_grid.hpp"

namespace bsp::detail {

double DomainAxis::wrapped(double x) const {
  if (!is_periodic || (x >= low && x < high)) return x;
  const double rest = std::fmod(x - low, length());
  x = rest < 0 ? high + rest : low + rest;
  // A point just below `low` rounds to `high`.
  return x >= low && x < high ? x : low;
}

int DomainAxis::block_of(double x) const {
  auto block = static_cast<int>(std::clamp((x - low) / length() * blocks, 0.0, blocks - 1.0));
  // The edges decide, since blocks may differ and the quotient may round across one.
  while (block > 0 && x < edge(block)) --block;
  while (block + 1 < blocks && x >= edge(block + 1)) ++block;
  return block;
}

DomainBlocks::DomainBlocks(World& world, const DomainAxes& domain, const Site& site)
    : axes_(domain.low.size()), ghost_width_(domain.ghost_width) {
  const Team& team = team_of(world);
  const auto refuse = [&](std::string_view limit) {
    team.throw_usage(
        fmt::format("a Domain from ({}) to ({}) with a ghost width of {} is refused: {}",
                    fmt::join(domain.low, ", "), fmt::join(domain.high, ", "), ghost_width_, limit),
        &site);
  };
  std::vector<double> lengths;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    lengths.push_back(domain.high[axis] - domain.low[axis]);
    if (!(lengths[axis] > 0 && std::isfinite(lengths[axis])))
      refuse("each axis needs a finite length above 0");
  }
  if (!(ghost_width_ >= 0 && std::isfinite(ghost_width_)))
    refuse("the width must be finite and at least 0");

  const std::vector<int> blocks = choose_rank_grid(team, lengths, domain.ranks, false, site);
  constexpr double furthest = std::numeric_limits<double>::max();
  double near_blocks = 1;
  int rest = world.rank();
  for (std::size_t at = axes_.size(); at-- > 0; rest /= blocks[at]) {
    const DomainAxis& axis = axes_[at] = {
        domain.low[at], domain.high[at],   domain.periodic[at],
        blocks[at],     rest % blocks[at], domain.cells.empty() ? blocks[at] : domain.cells[at]};
    if (axis.cells < axis.blocks) refuse("its Grid has more ranks than points along an axis");
    own_low_[at] = axis.is_periodic || axis.own > 0 ? axis.edge(axis.own) : -furthest;
    own_high_[at] =
        axis.is_periodic || axis.own + 1 < axis.blocks ? axis.edge(axis.own + 1) : furthest;
    near_blocks *= 1 + (2.0 * reach(axis));
  }
  if (near_blocks > 1e6)
    refuse("a rank's ghosts may come from at most a million blocks and images");
}

int DomainBlocks::reach(const DomainAxis& axis) const {
  const double most = axis.is_periodic ? 1e6 : axis.blocks - 1;
  const std::int64_t fewest_cells = axis.cells / axis.blocks;
  const double narrowest =
      axis.length() * static_cast<double>(fewest_cells) / static_cast<double>(axis.cells);
  return static_cast<int>(std::min(std::ceil(ghost_width_ / narrowest), most));
}

int DomainBlocks::owner(const double* position) const {
  int rank = 0;
  for (const DomainAxis& axis : axes_)
    rank = (rank * axis.blocks) + axis.block_of(axis.wrapped(*position++));
  return rank;
}

std::string DomainBlocks::description() const {
  std::vector<std::string> parts;
  parts.reserve(axes_.size());
  for (const DomainAxis& axis : axes_) {
    parts.push_back(fmt::format("{}..{} {}in {} cells on {} ranks", axis.low, axis.high,
                                axis.is_periodic ? "periodic " : "", axis.cells, axis.blocks));
  }
  return fmt::format("Particles in ({}) with a ghost width of {}", fmt::join(parts, "; "),
                     ghost_width_);
}

}  // namespace bsp::detail
