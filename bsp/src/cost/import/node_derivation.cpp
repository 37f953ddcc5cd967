#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cost/import/derivation.hpp"

namespace bsp::detail::importer {
namespace {

// What is assumed of a server's core, where no file says.
constexpr int typical_cores = 64;
constexpr double typical_hertz = 2.5e9;
constexpr std::array<double, 3> typical_cache_bytes{0x1p15, 0x1p20, 0x1p21};
constexpr double typical_loaded_bandwidth = 4e9;
constexpr double typical_lone_bandwidth = 12e9;
/// The probe's DAXPY stores one 128-bit vector a cycle, and moves 12 bytes for each flop.
constexpr double flops_per_cycle = 4;
constexpr std::array<double, 3> cache_bytes_per_cycle{48, 24, 10};

/// The memory bandwidth that some cores of a node reached together.
struct StreamLoad {
  double busy_cores;
  double bytes_per_second;
};

int ranks_of_node(const Measurements& found, const ImportOptions& options, Machine& machine) {
  if (options.ranks_per_node > 0) return options.ranks_per_node;
  if (found.processor) return found.processor->cores;
  std::int64_t most = 0;
  for (const CollectiveRun& run : found.collectives)
    most = std::max<std::int64_t>(most, run.ranks / run.nodes);
  for (const StreamRuns& runs : found.streams)
    most = std::max(most,
                    runs.workers * (runs.are_interleaved ? std::ssize(runs.bytes_per_second) : 1));
  const int ranks =
      most > 1 ? static_cast<int>(std::min<std::int64_t>(most, ImportOptions::largest_count))
               : typical_cores;
  machine.assumed.push_back(
      fmt::format("ranks a node: {}; add lscpu's output, or give --ranks-per-node", ranks));
  return ranks;
}

StreamLoad load_of(const StreamRuns& runs, const Processor& processor, Machine& machine) {
  const auto count = static_cast<double>(runs.bytes_per_second.size());
  const double together = count * runs.workers;
  // Copies that buffer their output look like repetitions, but for filling the node exactly.
  const bool fills_node = together == processor.cores || together == processor.hardware_threads;
  const double copies = runs.are_interleaved || fills_node ? count : 1;
  if (copies < count && together < processor.hardware_threads)
    machine.warnings.push_back(
        fmt::format("{}: its {} results are taken as repetitions, not as copies that ran at once",
                    runs.path, count));
  const double cache_bytes = (processor.l2_bytes + processor.l3_bytes) *
                             std::min<double>(copies * runs.workers, processor.cores);
  if (runs.set_bytes > 0 && copies * runs.set_bytes < 2 * cache_bytes)
    machine.warnings.push_back(
        runs.path + ": STREAM's arrays are under twice the caches, so its bandwidth is too high");
  // Copies that start late have the memory to themselves, so their sum would be too high.
  return {copies * runs.workers, copies * median_of(runs.bytes_per_second)};
}

struct MemoryBandwidth {
  double loaded;
  double alone;
};

MemoryBandwidth memory_bandwidth(const Measurements& found, const Processor& processor, int ranks,
                                 Machine& machine) {
  Samples by_cores;
  for (const StreamRuns& runs : found.streams) {
    const auto [busy_cores, bytes_per_second] = load_of(runs, processor, machine);
    by_cores.by_size[busy_cores].push_back(bytes_per_second);
  }
  const Curve totals = by_cores.medians();
  double loaded = typical_loaded_bandwidth * processor.cores / ranks;
  if (!totals.empty()) {
    const auto [busy, total] = totals.points.back();
    // More workers than a node has threads ran on several nodes. Half the cores saturate one.
    const double nodes = std::ceil(busy / processor.hardware_threads);
    loaded = 2 * busy >= processor.cores ? total / nodes / ranks
                                         : std::max(total / ranks, std::min(loaded, total / busy));
  }
  const bool is_alone_measured = !totals.empty() && totals.points.front().x == 1;
  const double alone = is_alone_measured ? totals.points.front().y : typical_lone_bandwidth;
  // A node with few ranks is limited by what one core can draw.
  if (ranks < processor.cores) loaded = std::min(loaded, alone);
  if (2 * totals.last_x() < processor.cores)
    machine.assumed.push_back(
        fmt::format("memory bandwidth of a full node: {:.3g} GB/s a rank; add STREAM on all cores",
                    loaded / 1e9));
  if (!is_alone_measured)
    machine.assumed.push_back(
        fmt::format("memory bandwidth of a lone rank: {:.3g} GB/s", std::max(alone, loaded) / 1e9));
  return {loaded, std::max(alone, loaded)};
}

/// A cache serves a working set of half its size, and memory one of twice all caches. A set of just
/// their size misses half the time.
Curve bandwidth_by_set(const std::array<double, 3>& cache_bytes, double hertz, double memory_rate) {
  Curve curve;
  double held_bytes = 0;
  for (std::size_t level = 0; level < cache_bytes.size(); ++level) {
    if (cache_bytes[level] <= 0) continue;
    held_bytes += cache_bytes[level];
    const double size = rounded(level == 0 ? held_bytes : held_bytes / 2);
    if (size > curve.last_x())
      curve.points.push_back(
          {size, rounded(std::max(cache_bytes_per_cycle[level] * hertz, memory_rate))});
  }
  const double mixed_rate = 2 / ((1 / curve.points.back().y) + (1 / memory_rate));
  if (rounded(held_bytes) > curve.last_x())
    curve.points.push_back({rounded(held_bytes), rounded(mixed_rate)});
  curve.points.push_back({rounded(2 * held_bytes), rounded(memory_rate)});
  return curve;
}

}  // namespace

Node derive_node(const Measurements& found, const ImportOptions& options, Machine& machine) {
  const int ranks = ranks_of_node(found, options, machine);
  const Processor processor =
      found.processor.value_or(Processor{.path = {}, .cores = ranks, .hardware_threads = ranks});
  const double hertz = processor.hertz > 0 ? processor.hertz : typical_hertz;
  machine.r = rounded(flops_per_cycle * hertz);
  machine.assumed.push_back(fmt::format("flop rate: {} a cycle at {}{:.3g} GHz", flops_per_cycle,
                                        processor.hertz > 0 ? "" : "a typical ", hertz / 1e9));

  const bool has_caches = processor.l1_bytes > 0;
  const std::array cache_bytes =
      has_caches ? std::array{processor.l1_bytes, processor.l2_bytes, processor.l3_bytes}
                 : typical_cache_bytes;
  machine.assumed.push_back(fmt::format(
      "{}: {} bytes a cycle", has_caches ? "cache bandwidth" : "cache sizes and bandwidth",
      fmt::join(cache_bytes_per_cycle, ", ")));
  const auto [loaded, alone] = memory_bandwidth(found, processor, ranks, machine);

  Node node{.ranks = ranks,
            .memory_bytes = options.memory_bytes > 0 ? options.memory_bytes : found.memory_bytes,
            .bandwidth = bandwidth_by_set(cache_bytes, hertz, loaded),
            .bandwidth_alone = bandwidth_by_set(cache_bytes, hertz, alone),
            .first_touch = 0.25e-9,
            .put_call = 2e-9,
            .put_byte = 0.1e-9,
            .spread = imported_spread};
  machine.assumed.emplace_back("page faults and requests: typical figures");
  if (node.memory_bytes == 0)
    machine.warnings.emplace_back(
        "no file gives a node's memory, so no node count can be recommended; give --memory, or add "
        "/proc/meminfo");
  return node;
}

}  // namespace bsp::detail::importer
