#include <cmath>
#include <filesystem>
#include <limits>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/cost/import.hpp>

#include "cost/import/derivation.hpp"
#include "cost/import/readers.hpp"
#include "cost/network/network.hpp"

namespace bsp::detail::importer {
namespace {

FileError why_unknown(const BenchmarkLog& log) {
  if (log.lines().empty()) return {log.path(), "is empty"};
  for (const LogLine& line : log.lines()) {
    if (line.text.starts_with("# OSU"))
      return log.remark(line, excerpt(line.text) +
                                  " is none of osu_latency, osu_bw, osu_bibw, osu_mbw_mr, "
                                  "osu_allreduce and osu_barrier");
    if (line.text.starts_with("# Size"))
      return log.remark(line, "no title such as '# OSU MPI Latency Test' says what this table is");
  }
  return {log.path(),
          "is not the output of OSU, mpiBench, GPCNeT, STREAM, BabelStream, bandwidthTest or lscpu "
          "(in English), nor /proc/meminfo"};
}

/// The files that were read, by what they describe.
struct SourceNames {
  std::set<std::string> machine;
  std::set<std::string> gpu;
};

std::string source_of(const std::set<std::string>& names) {
  return fmt::format("imported from {}", fmt::join(names, ", "));
}

/// Returns whether any reader knows the log.
bool read_log(const BenchmarkLog& log, Measurements& found) {
  bool is_known = false;
  for (const auto reader : {read_osu, read_mpibench, read_gpcnet, read_stream, read_babelstream,
                            read_bandwidthtest, read_lscpu, read_meminfo})
    is_known = reader(log, found) || is_known;
  return is_known;
}

/// A folder may hold other files too, but a file that the user names must be of a known tool.
void read_benchmark_file(const std::string& path, bool is_named, Measurements& found,
                         SourceNames& names) {
  const BenchmarkLog log(path);
  // What this file alone gives shows of which result it is a source.
  Measurements alone;
  if (!read_log(log, alone)) {
    if (is_named) throw why_unknown(log);
    found.unused.push_back(why_unknown(log));
    return;
  }
  const std::string name = std::filesystem::path(path).filename();
  if (alone.describes_a_machine()) names.machine.insert(name);
  if (!alone.gpu.empty()) names.gpu.insert(name);
  read_log(log, found);
}

std::set<std::string> files_in(const std::string& folder) {
  std::set<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_regular_file() && !entry.path().filename().string().starts_with('.'))
      paths.insert(entry.path());
  }
  if (error) throw FileError(folder, "cannot be listed: " + error.message());
  if (paths.empty()) throw FileError(folder, "is a folder without files");
  return paths;
}

void check_import_options(const ImportOptions& options) {
  if (std::min(options.nodes, options.ranks_per_node) < 0 ||
      std::max(options.nodes, options.ranks_per_node) > ImportOptions::largest_count)
    throw UsageError(
        fmt::format("nodes and ranks_per_node must be from 0 to {}", ImportOptions::largest_count));
  if (options.memory_bytes != 0 && !(options.memory_bytes >= 0x1p20))
    throw UsageError(fmt::format("the memory cannot be {} bytes; give a unit, as in 256GiB",
                                 options.memory_bytes));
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

Machine derive_machine(Measurements& found, const ImportOptions& options) {
  complete_node_counts(found, options);
  Machine machine{.name = "imported"};
  const Node& node = machine.node.emplace(derive_node(found, options, machine));
  derive_links(found, node, machine);
  derive_classic(node, machine);
  return machine;
}

}  // namespace

double rounded(double value) {
  return to_decimal(fmt::format("{:.4g}", value)).value_or(value);
}

}  // namespace bsp::detail::importer

bsp::Imported bsp::import_benchmarks(const std::vector<std::string>& paths,
                                     const ImportOptions& options) {
  namespace importer = detail::importer;
  if (paths.empty()) throw UsageError("an import needs at least one file");
  importer::check_import_options(options);

  importer::Measurements found;
  importer::SourceNames names;
  for (const std::string& path : paths) {
    if (std::error_code ignored; !std::filesystem::is_directory(path, ignored)) {
      importer::read_benchmark_file(path, true, found, names);
      continue;
    }
    for (const std::string& file : importer::files_in(path))
      importer::read_benchmark_file(file, false, found, names);
  }
  if (names.machine.empty() && names.gpu.empty()) throw FileError(found.unused.at(0));

  Imported imported;
  for (const FileError& unused : found.unused)
    imported.warnings.push_back(fmt::format("left out {}", unused.what()));
  if (!names.machine.empty()) {
    imported.machine = importer::derive_machine(found, options);
    imported.machine->source = importer::source_of(names.machine);
    if (std::optional<Node>& node = imported.machine->node; node && options.gpus_per_node > 0) {
      node->gpus = options.gpus_per_node;
      if (options.gpu && std::ranges::count(Gpu::bundled(), options.gpu->name, &Gpu::name) > 0)
        node->gpu = options.gpu->name;
    }
  }
  if (!names.gpu.empty()) {
    imported.gpu =
        importer::derive_gpu(found.gpu, options.gpu, imported.machine ? 0 : options.memory_bytes);
    imported.gpu->source = importer::source_of(names.gpu);
  }
  return imported;
}

bsp::Machine bsp::import_machine(const std::vector<std::string>& paths,
                                 const ImportOptions& options) {
  Imported imported = import_benchmarks(paths, options);
  if (!imported.machine)
    throw UsageError("these files describe a GPU and no machine; import_benchmarks gives it");
  std::vector<std::string>& warnings = imported.machine->warnings;
  warnings.insert(warnings.end(), imported.warnings.begin(), imported.warnings.end());
  if (imported.gpu) warnings.emplace_back("left out the runs on a GPU; import_benchmarks gives it");
  return std::move(*imported.machine);
}
