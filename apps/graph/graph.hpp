#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <bsp/distribution/distribution.hpp>
#include <bsp/runtime/world.hpp>

#include "io/edge_list.hpp"

namespace apps::graph {

/// One rank's vertices, with the edges that leave them. Vertices are numbered from 0 in order of
/// their ids, and each rank has a run of consecutive numbers.
struct Graph {
  bsp::Distribution vertices;
  /// Of this rank's vertices.
  std::vector<std::uint64_t> ids;
  /// The numbers of the vertices that this rank's edges lead to, each once, in rising order.
  std::vector<std::size_t> neighbours;
  /// For each vertex where its edges start in `targets`, and at the end where the last one's stop.
  std::vector<std::size_t> first_edge;
  /// Places in `neighbours`.
  std::vector<std::size_t> targets;

  [[nodiscard]] std::span<const std::size_t> targets_of(std::size_t vertex) const {
    return std::span(targets).first(first_edge[vertex + 1]).subspan(first_edge[vertex]);
  }
};

/// Collective: from any division of the edges among the ranks. A repeated edge counts once.
/// The ids from 1 to `declared_vertices` are vertices even without an edge.
[[nodiscard]] Graph build_graph(bsp::World& world, std::vector<io::Edge> edges, bool is_undirected,
                                std::uint64_t declared_vertices = 0);

/// One rank's edges of a graph on the ids 0 to n - 1: a ring, and from each vertex seven more edges
/// that favour low ids.
[[nodiscard]] std::vector<io::Edge> built_in_edges(std::uint64_t n, int rank, int p);

}  // namespace apps::graph
