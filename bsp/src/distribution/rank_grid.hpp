#pragma once

#include <span>
#include <vector>

#include "runtime/superstep/team.hpp"

namespace bsp::detail {

/// Chooses the number of ranks along each axis of a domain with these `lengths`, so that its blocks
/// have the least surface. The entries of `wanted` that are not 0 are kept. With `has_whole_points`
/// it first avoids more ranks than points along an axis. Of equal choices it takes the one that
/// cuts the first axes most. Throws UsageError if `wanted` does not fit the team's size.
[[nodiscard]] std::vector<int> choose_rank_grid(const Team& team, std::span<const double> lengths,
                                                std::span<const int> wanted, bool has_whole_points,
                                                const Site& site);

}  // namespace bsp::detail
