#include "graph/graph.hpp"

#include <numeric>

#include <bsp/bsp.hpp>

#include "common/hash.hpp"
#include "sort/sample_sort.hpp"

namespace apps::graph {
namespace {

using Ids = std::vector<std::uint64_t>;
using io::Edge;

template <class T>
std::vector<T> distinct(std::vector<T> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

Ids ends_of(const std::vector<Edge>& edges, std::uint64_t Edge::* end) {
  Ids ids(edges.size());
  std::ranges::transform(edges, ids.begin(), end);
  return ids;
}

std::size_t place_of(const Ids& sorted, std::uint64_t id) {
  return std::ranges::lower_bound(sorted, id) - sorted.begin();
}

/// Sends each of the items, sorted by `id_of`, to the rank whose range of ids has it.
template <class T, class IdOf>
bsp::Parts<T> send_to_owners(bsp::World& world, const std::vector<T>& items, IdOf id_of,
                             const std::vector<sort::Sample>& splitters, bsp::Site site) {
  std::vector<std::size_t> counts(world.size());
  for (const T& item : items) {
    ++counts[std::ranges::upper_bound(splitters, std::invoke(id_of, item), {}, &sort::Sample::key) -
             splitters.begin()];
  }
  return bsp::all_to_all(world, items, counts, site);
}

}  // namespace

Graph build_graph(bsp::World& world, std::vector<Edge> edges, bool is_undirected) {
  for (std::size_t i = 0, count = is_undirected ? edges.size() : 0; i < count; ++i) {
    edges.push_back({edges[i].target, edges[i].source});
  }
  edges = distinct(std::move(edges));
  // Each rank gets a range of ids, with equally many edges leaving it.
  const auto splitters = sort::find_splitters(world, ends_of(edges, &Edge::source));
  edges = distinct(send_to_owners(world, edges, &Edge::source, splitters, "edges").to_vector());

  // The owner of a target learns that it exists, and answers with its number.
  const Ids target_ids = distinct(ends_of(edges, &Edge::target));
  bsp::Parts<std::uint64_t> asked =
      send_to_owners(world, target_ids, std::identity{}, splitters, "ids");
  Ids ids = distinct(ends_of(edges, &Edge::source));
  ids.insert(ids.end(), asked.values().begin(), asked.values().end());
  ids = distinct(std::move(ids));
  const auto vertices = bsp::Distribution::with_sizes(bsp::all_gather(world, ids.size(), "sizes"));

  std::vector<std::size_t> counts(world.size());
  for (int rank = 0; rank < world.size(); ++rank) counts[rank] = asked.from(rank).size();
  for (std::uint64_t& id : asked.values()) id = vertices.first(world.rank()) + place_of(ids, id);
  Graph graph{vertices,
              std::move(ids),
              bsp::all_to_all(world, asked.values(), counts, "numbers").to_vector(),
              {},
              {}};

  graph.first_edge.resize(graph.ids.size() + 1);
  graph.targets.reserve(edges.size());
  for (const auto& [source, target] : edges) {
    ++graph.first_edge[place_of(graph.ids, source) + 1];
    graph.targets.push_back(place_of(target_ids, target));
  }
  std::partial_sum(graph.first_edge.begin(), graph.first_edge.end(), graph.first_edge.begin());
  return graph;
}

std::vector<Edge> built_in_edges(std::uint64_t n, int rank, int p) {
  constexpr std::uint64_t degree = 8;
  const auto blocks = bsp::Distribution::block(n, p);
  std::vector<Edge> edges;
  edges.reserve(degree * blocks.local_size(rank));
  for (std::uint64_t source = blocks.first(rank); source < blocks.first(rank + 1); ++source) {
    edges.push_back({source, (source + 1) % n});
    for (std::uint64_t k = 1; k < degree; ++k) {
      const double fraction = scrambled_fraction((degree * source) + k);
      edges.push_back(
          {source, static_cast<std::uint64_t>(fraction * fraction * static_cast<double>(n))});
    }
  }
  return edges;
}

}  // namespace apps::graph
