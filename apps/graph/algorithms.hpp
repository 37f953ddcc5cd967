#pragma once

#include <limits>

#include "graph/graph.hpp"

// Graph algorithms. Each is collective, and returns a value for each of this rank's vertices.

namespace apps::graph {

inline constexpr std::int64_t unreached = std::numeric_limits<std::int64_t>::max();

/// PageRank as LDBC Graphalytics defines it, with a damping factor of 0.85. Each iteration takes
/// two supersteps.
[[nodiscard]] std::vector<double> pagerank(bsp::World& world, const Graph& graph,
                                           std::int64_t iterations);

/// The distance in edges from the vertex with the id `source`, or `unreached`. Each level takes one
/// superstep.
[[nodiscard]] std::vector<std::int64_t> breadth_first(bsp::World& world, const Graph& graph,
                                                      std::uint64_t source);

/// The lowest id in each vertex's weakly connected component. Takes about log n rounds, however
/// long the paths are.
[[nodiscard]] std::vector<std::uint64_t> components(bsp::World& world, const Graph& graph);

}  // namespace apps::graph
