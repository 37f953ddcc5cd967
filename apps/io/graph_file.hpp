#pragma once

#include "io/edge_list.hpp"

namespace apps::io {

/// One rank's part of a graph file.
struct GraphShare {
  /// This rank's part.
  std::vector<Edge> edges;
  /// The ids from 1 to this are vertices even if no edge has them.
  std::uint64_t declared_vertices = 0;
};

/// Collective: reads a Matrix Market file, recognised by its banner, or otherwise an edge list.
/// Throws Refusal, with the file, the line and the cause.
[[nodiscard]] GraphShare read_graph(bsp::World& world, const std::string& path,
                                    const ColumnChoice& columns);

}  // namespace apps::io
