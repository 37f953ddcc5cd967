#pragma once

#include <span>
#include <vector>

#include "cost/clocks/neighbour_graphs.hpp"

namespace bsp::detail {

/// Whether the members of a superstep may leave it at different times. `graph` may be null.
[[nodiscard]] inline bool lets_ranks_drift(const Superstep& step, const NeighbourGraph* graph) {
  return graph != nullptr || !step.awaited.empty() || !step.waiting.empty() ||
         !step.other_neighbours.empty();
}

/// For each member, the place of the latest to start among itself and those that it waits for.
/// `starts` has a time for each member. Without a `graph`, all members are neighbours.
[[nodiscard]] std::vector<std::size_t> latest_awaited(const Superstep& step,
                                                      const NeighbourGraph* graph,
                                                      std::span<const double> starts);

}  // namespace bsp::detail
