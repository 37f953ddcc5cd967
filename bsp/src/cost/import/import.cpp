#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/cost/import.hpp>

#include "cost/import/derivation.hpp"
#include "cost/import/readers.hpp"
#include "cost/pricing/network.hpp"

namespace bsp::detail::importer {
namespace {

[[noreturn]] void refuse_as_unknown(const BenchmarkLog& log) {
  if (log.lines().empty()) throw FileError(log.path(), "is empty");
  for (const LogLine& line : log.lines()) {
    if (line.text.starts_with("# OSU"))
      log.refuse(line, excerpt(line.text) +
                           " is none of osu_latency, osu_bw, osu_bibw, osu_mbw_mr, osu_allreduce "
                           "and osu_barrier");
    if (line.text.starts_with("# Size"))
      log.refuse(line, "no title such as '# OSU MPI Latency Test' says what this table is");
  }
  throw FileError(log.path(),
                  "is not the output of OSU, mpiBench, GPCNeT, STREAM or lscpu (in English), nor "
                  "/proc/meminfo");
}

void read_log(const BenchmarkLog& log, Measurements& found) {
  bool is_known = false;
  for (const auto reader :
       {read_osu, read_mpibench, read_gpcnet, read_stream, read_lscpu, read_meminfo})
    is_known = reader(log, found) || is_known;
  if (!is_known) refuse_as_unknown(log);
}

void complete_node_counts(Measurements& found, const ImportOptions& options) {
  for (CollectiveRun& run : found.collectives) {
    if (run.nodes == 0) run.nodes = options.nodes;
    if (run.nodes == 0)
      throw UsageError(run.path +
                       ": on how many nodes did this collective run? Give --nodes N, or put it in "
                       "the file's name, as 16nodes");
    if (run.ranks > 0 && run.ranks < run.nodes)
      throw UsageError(
          fmt::format("{}: {} ranks cannot have run on {} nodes", run.path, run.ranks, run.nodes));
  }
}

/// Sets g and l for the classic model, inside a node and at each node count that was measured. g is
/// for long messages to all other ranks, so it includes the sharing of a node's link.
void derive_classic(const Node& node, Machine& machine) {
  std::set<std::int64_t> rank_counts{std::min(2, node.ranks), node.ranks};
  if (machine.between) {
    rank_counts.insert(std::int64_t{2} * node.ranks);
    for (const auto* times : {&machine.between->barriers, &machine.between->all_reduces}) {
      for (const CollectiveTime& time : *times)
        rank_counts.insert(std::int64_t{time.nodes} * node.ranks);
    }
  }
  const auto byte_seconds = [](const std::optional<Link>& link) {
    return link ? link->further.points.back().y / link->further.last_x() : 0;
  };
  const double shared_byte_seconds =
      machine.between ? node.ranks / machine.between->node_bandwidth : 0;
  Network network(machine, node);
  for (const std::int64_t p : rank_counts) {
    if (p > std::numeric_limits<int>::max()) break;
    const Layout layout = Layout::of(static_cast<double>(p), node.ranks);
    const double far_share = Locality::spread_evenly(layout, 1).far_bytes_share;
    const double g =
        8 * std::lerp(byte_seconds(machine.inside),
                      std::max(byte_seconds(machine.between), shared_byte_seconds), far_share);
    machine.by_ranks.push_back(
        {static_cast<int>(p), rounded(g), rounded(network.barrier_seconds(layout, false))});
  }
  machine.p = machine.by_ranks.back().p;
  machine.g = machine.by_ranks.back().g;
  machine.l = machine.by_ranks.back().l;
}

}  // namespace

double rounded(double value) {
  return to_decimal(fmt::format("{:.4g}", value)).value_or(value);
}

}  // namespace bsp::detail::importer

bsp::Machine bsp::import_machine(const std::vector<std::string>& paths,
                                 const ImportOptions& options) {
  namespace importer = detail::importer;
  if (paths.empty()) throw UsageError("import_machine needs at least one file");
  if (std::min(options.nodes, options.ranks_per_node) < 0 ||
      std::max(options.nodes, options.ranks_per_node) > ImportOptions::largest_count)
    throw UsageError(
        fmt::format("nodes and ranks_per_node must be from 0 to {}", ImportOptions::largest_count));
  if (options.memory_bytes != 0 && !(options.memory_bytes >= 0x1p20))
    throw UsageError(fmt::format("a node's memory cannot be {} bytes; give a unit, as in 256GiB",
                                 options.memory_bytes));

  importer::Measurements found;
  std::set<std::string> names;
  for (const std::string& path : paths) {
    importer::read_log(importer::BenchmarkLog(path), found);
    names.insert(std::filesystem::path(path).filename());
  }
  importer::complete_node_counts(found, options);

  Machine machine{.name = "imported",
                  .source = fmt::format("imported from {}", fmt::join(names, ", "))};
  const Node& node = machine.node.emplace(importer::derive_node(found, options, machine));
  importer::derive_links(found, node, machine);
  importer::derive_classic(node, machine);
  return machine;
}
