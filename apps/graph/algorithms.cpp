#include "graph/algorithms.hpp"

#include <algorithm>
#include <numeric>

#include <bsp/bsp.hpp>

namespace apps::graph {
namespace {

/// Declares the work of one pass over the graph: one operation for each edge and two for each
/// vertex. An edge accesses its target's index and one value.
void declare_pass(bsp::World& world, std::size_t vertices, std::size_t edges) {
  world.work(static_cast<double>(edges + (2 * vertices)),
             static_cast<double>((16 * edges) + (24 * vertices)));
}

}  // namespace

std::vector<double> pagerank(bsp::World& world, const Graph& graph, std::int64_t iterations) {
  constexpr double damping = 0.85;
  const auto n = static_cast<double>(graph.vertices.size());
  bsp::Halo halo(world, graph.vertices, graph.neighbours, "plan halo");
  std::vector<double> ranks(graph.ids.size(), 1 / n);
  std::vector<double> passed_on(graph.neighbours.size());

  for (std::int64_t iteration = 0; iteration < iterations; ++iteration) {
    std::ranges::fill(passed_on, 0);
    double in_sinks = 0;
    for (std::size_t vertex = 0; vertex < ranks.size(); ++vertex) {
      const auto targets = graph.targets_of(vertex);
      if (targets.empty()) in_sinks += ranks[vertex];
      const double each =
          damping * ranks[vertex] / static_cast<double>(std::max<std::size_t>(targets.size(), 1));
      for (const std::size_t target : targets) passed_on[target] += each;
    }
    declare_pass(world, ranks.size(), graph.targets.size());
    in_sinks = bsp::all_reduce(world, in_sinks, std::plus{}, "sinks");
    std::ranges::fill(ranks, (1 - damping + (damping * in_sinks)) / n);
    halo.reverse(passed_on, ranks, std::plus{}, "pass on");
  }
  return ranks;
}

std::vector<std::int64_t> breadth_first(bsp::World& world, const Graph& graph,
                                        std::uint64_t source) {
  std::vector<std::int64_t> depths(graph.ids.size(), unreached);
  std::vector<bool> was_told(graph.neighbours.size());
  bsp::Queue<std::size_t> reached(world);
  if (const auto found = std::ranges::find(graph.ids, source); found != graph.ids.end()) {
    reached.send(world.rank(), found - graph.ids.begin());
  }

  bool has_sent = true;
  for (std::int64_t depth = 0; bsp::all_reduce(world, has_sent, std::logical_or{}, "level");
       ++depth) {
    has_sent = false;
    for (const std::size_t vertex : reached.receive()) {
      if (depths[vertex] != unreached) continue;
      depths[vertex] = depth;
      declare_pass(world, 1, graph.targets_of(vertex).size());
      for (const std::size_t target : graph.targets_of(vertex)) {
        if (was_told[target]) continue;
        was_told[target] = has_sent = true;
        const auto [rank, place] = graph.vertices.locate(graph.neighbours[target]);
        reached.send(rank, place);
      }
    }
  }
  return depths;
}

// The FastSV method of Zhang, Azad and Hu. Every vertex has a parent in its component, whose number
// is not higher than its own. In each round, a vertex and its parent are hooked to the lowest
// grandparent among the vertex's neighbours.
std::vector<std::uint64_t> components(bsp::World& world, const Graph& graph) {
  using Numbers = std::vector<std::size_t>;
  bsp::Halo to_neighbours(world, graph.vertices, graph.neighbours, "plan halo");
  Numbers parents(graph.ids.size());
  std::iota(parents.begin(), parents.end(), graph.vertices.first(world.rank()));
  Numbers grandparents = parents;
  Numbers across(graph.neighbours.size());
  bsp::Halo to_parents(world, graph.vertices, parents, "plan parents");

  for (bool has_changed = true; has_changed;) {
    to_neighbours.exchange(grandparents, across, "neighbours");
    Numbers lowest = grandparents;
    Numbers lowest_across = across;
    for (std::size_t vertex = 0; vertex < lowest.size(); ++vertex) {
      for (const std::size_t target : graph.targets_of(vertex)) {
        lowest[vertex] = std::min(lowest[vertex], across[target]);
        lowest_across[target] = std::min(lowest_across[target], grandparents[vertex]);
      }
    }
    declare_pass(world, lowest.size(), 2 * graph.targets.size());
    to_neighbours.reverse(lowest_across, lowest, std::ranges::min, "against the edges");

    parents = lowest;
    to_parents.reverse(lowest, parents, std::ranges::min, "hook");
    to_parents = bsp::Halo(world, graph.vertices, parents, "plan parents");
    const Numbers before = grandparents;
    to_parents.exchange(parents, grandparents, "grandparents");
    has_changed = bsp::all_reduce(world, before != grandparents, std::logical_or{}, "changed");
  }

  std::vector<std::uint64_t> lowest_ids(parents.size());
  to_parents.exchange(graph.ids, lowest_ids, "ids");
  return lowest_ids;
}

}  // namespace apps::graph
