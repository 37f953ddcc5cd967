#include <algorithm>

#include <fmt/format.h>

#include <bsp/bsp.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/report/table.hpp>

#include "common/application.hpp"
#include "common/result.hpp"
#include "graph/algorithms.hpp"
#include "io/graph_file.hpp"
#include "io/numbers.hpp"
#include "io/output.hpp"

namespace {

using namespace apps;
using graph::Graph;

struct Arguments {
  std::string algorithm;
  std::string edges;
  std::string columns;
  std::int64_t size = -1;
  bool undirected = false;
  std::string source;
  std::int64_t iterations = 50;
  std::string output;
  bool json = false;
};

io::ColumnChoice parse_columns(const std::string& text) {
  if (text.empty()) return {};
  const io::Fields columns = io::fields_of(text, ',');
  if (columns.size() != 2 || columns[0].empty() || columns[1].empty()) {
    throw WrongUsage("--columns: " + bsp::excerpt(text) +
                     " is not two names or numbers, such as from,to or 2,3");
  }
  if (io::parse_id(columns[0]) == 0U || io::parse_id(columns[1]) == 0U)
    throw WrongUsage("--columns: the columns are counted from 1");
  return std::array{std::string(columns[0]), std::string(columns[1])};
}

/// Accepts an id in the syntax of an edge list, or a whole number in that of the other options.
std::optional<std::uint64_t> parse_source(const std::string& text) {
  if (const auto id = io::parse_id(text)) return id;
  const std::int64_t number = bsp::to_whole_number(text).value_or(-1);
  return number < 0 ? std::nullopt : std::optional<std::uint64_t>(number);
}

void check(const Arguments& arguments) {
  if (arguments.edges.empty() == (arguments.size < 0)) {
    throw WrongUsage("give either an edge list or --size N; --help has the options");
  }
  if (parse_columns(arguments.columns) && arguments.edges.empty())
    throw WrongUsage("--columns is for an edge list, not for --size");
  if (!arguments.source.empty() && !parse_source(arguments.source)) {
    throw WrongUsage("--source must be a vertex id, a whole number from 0 on");
  }
}

/// Loads the graph, runs one algorithm on it, and reports the result.
class Run {
 public:
  Run(bsp::World& world, const Arguments& arguments)
      : world_(world),
        arguments_(arguments),
        output_(world, arguments.output, {arguments.edges}),
        graph_(load()) {
    edge_count_ = bsp::all_reduce(world, graph_.targets.size(), std::plus{}, "count");
    if (edge_count_ == 0) throw Refusal(arguments.edges + ": the file has no edges");
    world.parameter("n", static_cast<double>(graph_.vertices.size()));
    world.parameter("edges", static_cast<double>(edge_count_));
  }

  void pagerank() {
    world_.parameter("iterations", static_cast<double>(arguments_.iterations));
    const auto ranks =
        compute([&] { return graph::pagerank(world_, graph_, arguments_.iterations); });
    // Among equal PageRanks, the lowest id wins.
    std::pair<double, std::uint64_t> top{0, 0};
    for (std::size_t i = 0; i < ranks.size(); ++i) top = std::min(top, {-ranks[i], graph_.ids[i]});
    top = bsp::all_reduce(world_, top, std::ranges::min, "summary");
    report({{"iterations", arguments_.iterations},
            {"top_vertex", top.second},
            {"top_rank", -top.first}},
           fmt::format("Vertex {} has the highest PageRank, {:.6e}", top.second, -top.first));
  }

  void bfs() {
    const auto lowest_id = graph_.ids.empty() ? ~std::uint64_t{0} : graph_.ids[0];
    const std::uint64_t source =
        parse_source(arguments_.source)
            .value_or(bsp::all_reduce(world_, lowest_id, std::ranges::min, "source"));
    if (!bsp::all_reduce(world_, std::ranges::binary_search(graph_.ids, source), std::logical_or{},
                         "source")) {
      throw Refusal(fmt::format("--source {} is not a vertex of the graph", source));
    }
    auto depths = compute([&] { return graph::breadth_first(world_, graph_, source); });
    std::erase(depths, graph::unreached);
    const std::uint64_t reached = bsp::all_reduce(world_, depths.size(), std::plus{}, "summary");
    const std::int64_t depth = bsp::all_reduce(
        world_, depths.empty() ? 0 : std::ranges::max(depths), std::ranges::max, "summary");
    report({{"source", source}, {"reached", reached}, {"depth", depth}},
           fmt::format("Vertex {} reaches {} vertices, to a depth of {}", source, reached, depth));
  }

  void wcc() {
    const auto labels = compute([&] { return graph::components(world_, graph_); });
    std::uint64_t count = 0;
    for (std::size_t i = 0; i < labels.size(); ++i) count += labels[i] == graph_.ids[i] ? 1 : 0;
    count = bsp::all_reduce(world_, count, std::plus{}, "summary");
    report({{"components", count}}, fmt::format("Weakly connected components: {}", count));
  }

 private:
  Graph load() {
    const auto phase = world_.phase("setup");
    io::GraphShare share =
        arguments_.edges.empty()
            ? io::GraphShare{graph::built_in_edges(arguments_.size, world_.rank(), world_.size())}
            : io::read_graph(world_, arguments_.edges, parse_columns(arguments_.columns));
    return graph::build_graph(world_, std::move(share.edges), arguments_.undirected,
                              share.declared_vertices);
  }

  template <class Algorithm>
  std::invoke_result_t<Algorithm> compute(Algorithm algorithm) {
    std::invoke_result_t<Algorithm> values;
    seconds_ = timed_phase(world_, arguments_.algorithm, [&] { values = algorithm(); });
    if (output_.is_wanted()) {
      std::string text;
      for (std::size_t i = 0; i < values.size(); ++i)
        fmt::format_to(std::back_inserter(text), "{} {}\n", graph_.ids[i], values[i]);
      output_.write(text);
    }
    return values;
  }

  void report(std::vector<Field> fields, const std::string& finding) const {
    fields.insert(fields.begin(), {{"algorithm", arguments_.algorithm},
                                   {"vertices", graph_.vertices.size()},
                                   {"edges", edge_count_}});
    fields.push_back({"seconds", seconds_});
    print_result(world_, arguments_.json, fields,
                 fmt::format("{} vertices, {} directed edges, {} in {}\n{}", graph_.vertices.size(),
                             edge_count_, arguments_.algorithm,
                             bsp::report::format_seconds(seconds_), finding));
  }

  bsp::World& world_;
  const Arguments& arguments_;
  io::SharedOutput output_;
  Graph graph_;
  std::uint64_t edge_count_ = 0;
  double seconds_ = 0;
};

void run(bsp::World& world, const Arguments& arguments) {
  Run job(world, arguments);
  if (arguments.algorithm == "pagerank") job.pagerank();
  if (arguments.algorithm == "bfs") job.bfs();
  if (arguments.algorithm == "wcc") job.wcc();
}

}  // namespace

int main(int argc, char** argv) {
  Arguments arguments;
  CommandLine line("bsp-graph",
                   "Run PageRank, breadth-first search or weakly connected components on a graph");
  line.choice("ALGORITHM", arguments.algorithm, {"pagerank", "bfs", "wcc"}, "What to compute",
              CommandLine::Need::required);
  line.text("EDGES", arguments.edges,
            "An edge list with two vertex ids on each line, or a Matrix Market file");
  line.text("--columns A,B", arguments.columns,
            "The columns of the source and the target, by name or number: from,to or 2,3");
  line.whole("--size", arguments.size, 1,
             "In place of a file, take a built-in graph of N vertices");
  line.flag("--undirected", arguments.undirected, "Add the reverse of each edge");
  line.text("--source ID", arguments.source,
            "The vertex at which bfs starts (default: the lowest id)");
  line.whole("--iterations", arguments.iterations, 0, "The iterations of pagerank");
  line.text("-o,--output FILE", arguments.output, "Write each vertex and its value to this file");
  line.flag("--json", arguments.json, "Print the result as JSON");
  line.example("Rank the vertices of an edge list",
               "mpirun -np 2 bsp-graph pagerank edges.txt -o ranks.txt");
  line.example("Search a built-in graph from vertex 0",
               "mpirun -np 2 bsp-graph bfs --size 1e4 --source 0");
  return run_application(line, argc, argv,
                         {.check = [&] { check(arguments); },
                          .block = [&](bsp::World& world) { run(world, arguments); }});
}
