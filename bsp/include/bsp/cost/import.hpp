#pragma once

#include <string>
#include <vector>

#include <bsp/cost/machine.hpp>

namespace bsp {

/// What benchmark files may leave open. A figure of 0 is not given.
///
///     const bsp::Machine machine = bsp::import_machine(
///         {"lscpu.txt", "stream.txt", "osu_latency.txt", "osu_allreduce.txt"},
///         {.nodes = 16, .memory_bytes = 256e9});
///     machine.save("cluster.json");
struct ImportOptions {
  /// The most nodes, and the most ranks of a node.
  static constexpr int largest_count = 1 << 20;

  /// The nodes on which a collective ran, if the name of its file does not say.
  int nodes = 0;
  /// The ranks of a full node. By default one for each core.
  int ranks_per_node = 0;
  /// The memory of a node.
  double memory_bytes = 0;
};

/// Makes a machine from the output of benchmarks (docs/machines.md), each told by its content. What
/// the files do not give is listed in Machine::assumed, and what is doubtful in Machine::warnings.
/// Throws FileError for a file that is damaged or gives nothing, and UsageError for no files, a bad
/// option, or a collective whose node count is not known.
[[nodiscard]] Machine import_machine(const std::vector<std::string>& paths,
                                     const ImportOptions& options = {});

}  // namespace bsp
