#include <deque>
#include <fstream>
#include <map>
#include <set>

#include "common/application.hpp"
#include "common/hash.hpp"
#include "graph/algorithms.hpp"
#include "support/parallel.hpp"

namespace {

namespace graph = apps::graph;
using apps::io::Edge;
using bsp::World;
using testing::HasSubstr;
using Id = std::uint64_t;
using Adjacency = std::map<Id, std::set<Id>>;
using Graph = test::Parallel;
using RealDataGraph = test::ParallelOnRealData;

template <class T>
std::map<Id, T> by_id(World& world, const graph::Graph& of, const std::vector<T>& values) {
  const auto ids = bsp::all_gather(world, of.ids);
  const auto all = bsp::all_gather(world, values);
  std::map<Id, T> result;
  for (std::size_t i = 0; i < ids.values().size(); ++i) result[ids.values()[i]] = all.values()[i];
  return result;
}

Adjacency adjacency_of(const std::vector<Edge>& edges, bool both_ways) {
  Adjacency out;
  for (const auto& [source, target] : edges) {
    out[source].insert(target);
    std::set<Id>& back = out[target];
    if (both_ways) back.insert(source);
  }
  return out;
}

/// The vertices that `source` reaches.
std::map<Id, std::int64_t> sequential_bfs(const Adjacency& out, Id source) {
  std::map<Id, std::int64_t> depths{{source, 0}};
  for (std::deque<Id> queue{source}; !queue.empty(); queue.pop_front()) {
    for (const Id next : out.at(queue.front())) {
      if (depths.try_emplace(next, depths[queue.front()] + 1).second) queue.push_back(next);
    }
  }
  return depths;
}

std::map<Id, Id> sequential_components(const Adjacency& both_ways) {
  std::map<Id, Id> labels;
  for (const auto& [id, neighbours] : both_ways) {
    if (labels.contains(id)) continue;
    for (const auto& [member, depth] : sequential_bfs(both_ways, id)) labels[member] = id;
  }
  return labels;
}

std::map<Id, double> sequential_pagerank(const Adjacency& out, int iterations) {
  const auto n = static_cast<double>(out.size());
  std::map<Id, double> ranks;
  for (const auto& [id, targets] : out) ranks[id] = 1 / n;
  for (; iterations > 0; --iterations) {
    std::map<Id, double> incoming;
    double sinks = 0;
    for (const auto& [id, targets] : out) {
      if (targets.empty()) sinks += ranks[id];
      for (const Id target : targets)
        incoming[target] += ranks[id] / static_cast<double>(targets.size());
    }
    for (auto& [id, value] : ranks) value = (0.15 / n) + (0.85 * (incoming[id] + (sinks / n)));
  }
  return ranks;
}

void expect_near(const std::map<Id, double>& actual, const std::map<Id, double>& expected,
                 double tolerance) {
  EXPECT_TRUE(std::ranges::equal(actual, expected, [&](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= tolerance * b.second;
  }));
}

void expect_as_sequential(World& world, const std::vector<Edge>& edges, bool is_undirected) {
  std::vector<Edge> own;
  for (std::size_t i = world.rank(); i < edges.size(); i += world.size()) own.push_back(edges[i]);
  const graph::Graph built = graph::build_graph(world, own, is_undirected);
  const Adjacency out = adjacency_of(edges, is_undirected);

  expect_near(by_id(world, built, graph::pagerank(world, built, 5)), sequential_pagerank(out, 5),
              1e-12);
  auto depths = by_id(world, built, graph::breadth_first(world, built, edges[0].source));
  std::erase_if(depths, [](const auto& item) { return item.second == graph::unreached; });
  EXPECT_TRUE(depths == sequential_bfs(out, edges[0].source));
  EXPECT_TRUE(by_id(world, built, graph::components(world, built)) ==
              sequential_components(adjacency_of(edges, true)));
}

std::vector<Edge> scrambled_path(std::uint64_t length) {
  std::vector<Edge> edges(length);
  for (std::uint64_t i = 0; i < length; ++i)
    edges[i] = {apps::splitmix64(i), apps::splitmix64(i + 1)};
  return edges;
}

TEST_ON_RANKS(Graph, AlgorithmsMatchSequentialOnes) {
  std::vector<std::vector<Edge>> graphs{
      {{5, 5}}, {{~Id{0}, 0}, {~Id{0}, 0}}, scrambled_path(150), graph::built_in_edges(300, 0, 1)};
  for (const std::uint64_t count : {30, 200, 400}) {
    auto& sparse = graphs.emplace_back();
    for (std::uint64_t i = 0; i < count; ++i)
      sparse.push_back({apps::splitmix64(2 * i) % 400, apps::splitmix64((2 * i) + 1) % 400});
  }
  on_all_ranks([&](World& world) {
    for (const auto& edges : graphs) {
      expect_as_sequential(world, edges, false);
      expect_as_sequential(world, edges, true);
    }
  });
}

TEST_ON_RANKS(Graph, ComponentsOfALongPathTakeFewRounds) {
  const auto ledger = recorded([](World& world) {
    const auto built =
        graph::build_graph(world, scrambled_path(world.rank() == 0 ? 5000 : 0), false);
    (void)graph::components(world, built);
  });
  EXPECT_LT(std::ranges::count(ledger.supersteps, "changed", &bsp::Superstep::label), 30);
}

TEST_ON_RANKS(Graph, HasTheDeclaredVerticesThatNoEdgeTouches) {
  on_all_ranks([](World& world) {
    const std::vector<Edge> edges{{2, 3}, {5, 3}};
    const auto built =
        graph::build_graph(world, world.rank() == 0 ? edges : std::vector<Edge>(), false, 6);
    EXPECT_EQ(by_id(world, built, graph::components(world, built)),
              (std::map<Id, Id>{{1, 1}, {2, 2}, {3, 2}, {4, 4}, {5, 2}, {6, 6}}));
    EXPECT_THAT([&] { return graph::build_graph(world, edges, false, Id{1} << 60); },
                testing::ThrowsMessage<apps::Refusal>(HasSubstr("more than its node has")));
  });
}

graph::Graph load(World& world, const std::string& name, bool is_undirected) {
  return graph::build_graph(world, apps::io::read_edge_list(world, test::real_data(name)),
                            is_undirected);
}

template <class T>
std::map<Id, T> reference(const std::string& name) {
  std::map<Id, T> values;
  std::ifstream file(test::real_data(name));
  for (Id id = 0; file >> id;) file >> values[id];
  return values;
}

TEST_ON_RANKS(RealDataGraph, MatchesGraphalytics) {
  on_all_ranks([](World& world) {
    for (const bool is_undirected : {false, true}) {
      const std::string name =
          is_undirected ? "graphalytics/example-undirected" : "graphalytics/example-directed";
      const auto built = load(world, name + ".e", is_undirected);
      expect_near(by_id(world, built, graph::pagerank(world, built, 2)),
                  reference<double>(name + "-PR"), 1e-4);
      EXPECT_EQ(by_id(world, built, graph::breadth_first(world, built, is_undirected ? 2 : 1)),
                reference<std::int64_t>(name + "-BFS"));
      EXPECT_EQ(by_id(world, built, graph::components(world, built)), reference<Id>(name + "-WCC"));
    }
  });
}

struct Snap {
  std::string name;
  std::size_t vertices, edges, components, largest;
  Id top;
  double top_rank;
  Id source;
  std::size_t reached;
  std::int64_t depth;
};

void expect_as_scipy(World& world, const Snap& snap) {
  const auto built = load(world, "graphs/" + snap.name + ".txt", false);
  EXPECT_EQ(built.vertices.size(), snap.vertices);
  EXPECT_EQ(bsp::all_reduce(world, built.targets.size(), std::plus{}), snap.edges);

  std::map<Id, std::size_t> sizes;
  for (const auto& [id, label] : by_id(world, built, graph::components(world, built)))
    ++sizes[label];
  EXPECT_EQ(sizes.size(), snap.components);
  EXPECT_EQ(std::ranges::max(std::views::values(sizes)), snap.largest);

  const auto ranks = by_id(world, built, graph::pagerank(world, built, 50));
  EXPECT_EQ(std::ranges::max(std::views::values(ranks)), ranks.at(snap.top));
  EXPECT_NEAR(ranks.at(snap.top), snap.top_rank, 1e-9);

  auto depths = bsp::all_gather(world, graph::breadth_first(world, built, snap.source)).to_vector();
  std::erase(depths, graph::unreached);
  EXPECT_EQ(depths.size(), snap.reached);
  EXPECT_EQ(std::ranges::max(depths), snap.depth);
}

TEST_ON_RANKS(RealDataGraph, MatchesSciPyOnTheSnapGraphs) {
  on_all_ranks([](World& world) {
    expect_as_scipy(world, {"Wiki-Vote", 7115, 103689, 24, 7066, 4037, 4.607174e-3, 30, 2316, 5});
    expect_as_scipy(world, {"CA-GrQc", 5242, 28980, 355, 4158, 14265, 1.442762e-3, 3466, 4158, 11});
    expect_as_scipy(world, {"p2p-Gnutella08", 6301, 20777, 2, 6299, 367, 2.387909e-3, 0, 6031, 15});
  });
}

}  // namespace
