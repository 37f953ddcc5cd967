#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

#include <bsp/runtime/world.hpp>

#include "io/edge_layout.hpp"

namespace apps::io {

/// A directed edge between two vertex ids.
struct Edge {
  std::uint64_t source;
  std::uint64_t target;

  auto operator<=>(const Edge&) const = default;
};

/// Collective: this rank's part of the edges. graph/bsp-graph.1.md lists the forms that are read.
/// Throws Refusal, with the file, the line and the cause.
[[nodiscard]] std::vector<Edge> read_edge_list(bsp::World& world, const std::string& path,
                                               const ColumnChoice& columns = {});

}  // namespace apps::io
