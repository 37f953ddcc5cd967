#include "graph/graph.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/bsp.hpp>

#include "common/application.hpp"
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

Ids sources_of(const std::vector<Edge>& edges) {
  Ids ids(edges.size());
  std::ranges::transform(edges, ids.begin(), &Edge::source);
  return ids;
}

/// Looks up ids in a sorted list by scanning on from the previous match. For ascending queries this
/// beats a binary search, which would miss the cache at each step.
class Finder {
 public:
  explicit Finder(const Ids& sorted) : sorted_(sorted) {}

  std::size_t place_of(std::uint64_t id) {
    if (sorted_[place_] > id) place_ = 0;
    while (sorted_[place_] < id) ++place_;
    return place_;
  }

 private:
  const Ids& sorted_;
  std::size_t place_ = 0;
};

/// Returns the distinct targets, ascending, and sets `places` to the index of each edge's target
/// among them.
Ids number_targets(const std::vector<Edge>& edges, std::vector<std::size_t>& places) {
  std::vector<std::pair<std::uint64_t, std::size_t>> targets(edges.size());
  for (std::size_t i = 0; i < edges.size(); ++i) targets[i] = {edges[i].target, i};
  std::ranges::sort(targets, {}, [](const auto& target) { return target.first; });
  Ids ids;
  places.resize(edges.size());
  for (const auto& [id, edge] : targets) {
    if (ids.empty() || ids.back() != id) ids.push_back(id);
    places[edge] = ids.size() - 1;
  }
  return ids;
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
  return bsp::all_to_all(world, items, bsp::counts(counts), site);
}

/// Appends those of the ids from 1 to `last` that lie in this rank's range.
void append_own_ids(bsp::World& world, const std::vector<sort::Sample>& splitters,
                    std::uint64_t last, Ids& ids) {
  if (last == 0) return;
  const auto first_id_of = [&](int rank) {
    if (rank == 0) return std::uint64_t{1};
    return rank == world.size() ? last + 1 : std::min(splitters[rank - 1].key, last + 1);
  };
  const std::uint64_t first = first_id_of(world.rank());
  const std::uint64_t count = first_id_of(world.rank() + 1) - first;

  // A tiny file can declare any number of vertices, so the memory is checked before allocating.
  constexpr double bytes_per_vertex = 64;
  const double needed_bytes = bytes_per_vertex * static_cast<double>(count);
  const double memory_bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  refuse_if_any(world, needed_bytes <= memory_bytes
                           ? ""
                           : fmt::format("the matrix declares {} vertices, for which one rank "
                                         "would need {:.3g} GB, more than its node has",
                                         last, needed_bytes / 1e9));
  ids.resize(ids.size() + count);
  std::iota(ids.end() - static_cast<std::ptrdiff_t>(count), ids.end(), first);
}

}  // namespace

Graph build_graph(bsp::World& world, std::vector<Edge> edges, bool is_undirected,
                  std::uint64_t declared_vertices) {
  for (std::size_t i = 0, count = is_undirected ? edges.size() : 0; i < count; ++i) {
    edges.push_back({edges[i].target, edges[i].source});
  }
  edges = distinct(std::move(edges));
  // Each rank gets a range of ids, chosen so that all ranks have about equally many outgoing edges.
  const auto splitters = sort::find_splitters(world, sources_of(edges));
  edges = distinct(send_to_owners(world, edges, &Edge::source, splitters, "edges").to_vector());

  // Each target's id is sent to its owner, which adds it as a vertex and replies with its number.
  std::vector<std::size_t> targets;
  const Ids target_ids = number_targets(edges, targets);
  bsp::Parts<std::uint64_t> asked =
      send_to_owners(world, target_ids, std::identity{}, splitters, "ids");
  Ids ids = distinct(sources_of(edges));
  ids.insert(ids.end(), asked.values().begin(), asked.values().end());
  append_own_ids(world, splitters, declared_vertices, ids);
  ids = distinct(std::move(ids));
  const auto vertices = bsp::Distribution::with_sizes(bsp::all_gather(world, ids.size(), "sizes"));

  std::vector<std::size_t> counts(world.size());
  for (int rank = 0; rank < world.size(); ++rank) counts[rank] = asked.from(rank).size();
  Finder finder(ids);
  for (std::uint64_t& id : asked.values()) id = vertices.first(world.rank()) + finder.place_of(id);
  auto neighbours =
      bsp::all_to_all(world, asked.values(), bsp::counts(counts), "numbers").to_vector();

  std::vector<std::size_t> first_edge(ids.size() + 1);
  for (const Edge& edge : edges) ++first_edge[finder.place_of(edge.source) + 1];
  std::partial_sum(first_edge.begin(), first_edge.end(), first_edge.begin());
  return {vertices, std::move(ids), std::move(neighbours), std::move(first_edge),
          std::move(targets)};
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
