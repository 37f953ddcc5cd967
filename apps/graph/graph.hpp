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
  /// The ids of this rank's vertices, ascending.
  std::vector<std::uint64_t> ids;
  /// The numbers of the distinct targets of this rank's edges, ascending.
  std::vector<std::size_t> neighbours;
  /// The offset in `targets` of each vertex's first edge, followed by the number of edges (CSR).
  std::vector<std::size_t> first_edge;
  /// The target of each edge, as an index into `neighbours`.
  std::vector<std::size_t> targets;

  [[nodiscard]] std::span<const std::size_t> targets_of(std::size_t vertex) const {
    return std::span(targets).first(first_edge[vertex + 1]).subspan(first_edge[vertex]);
  }
};

/// Collective: builds the graph from `edges`, which may be divided among the ranks in any way. A
/// repeated edge counts once. The ids from 1 to `declared_vertices` are vertices even without an
/// edge.
[[nodiscard]] Graph build_graph(bsp::World& world, std::vector<io::Edge> edges, bool is_undirected,
                                std::uint64_t declared_vertices = 0);

/// One rank's edges of a graph on the ids 0 to n - 1: a ring, and from each vertex seven more edges
/// that favour low ids.
[[nodiscard]] std::vector<io::Edge> built_in_edges(std::uint64_t n, int rank, int p);

}  // namespace apps::graph
