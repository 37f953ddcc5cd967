#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/gpu.hpp>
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
  /// The memory of a node; or of the GPU, if the files describe nothing else.
  double memory_bytes = 0;
  /// The card that gives a GPU's other figures. By default the bundled one that the files name.
  std::optional<Gpu> gpu = std::nullopt;
  /// The GPUs of a node. If it is given and `gpu` is a bundled card, the machine names that too.
  int gpus_per_node = 0;
};

/// What a set of benchmark files describes: a machine, a GPU, or both.
///
///     const std::vector<std::string> paths{"babelstream.txt", "bandwidthTest.txt"};
///     const bsp::Imported found = bsp::import_benchmarks(paths);
///     const double bytes_per_second = found.gpu.value().bandwidth;
struct Imported {
  /// Empty if the files describe only a GPU.
  std::optional<Machine> machine = std::nullopt;
  /// Empty if no file is the output of a GPU benchmark.
  std::optional<Gpu> gpu = std::nullopt;
  /// One message for each run, or file of a folder, that gives no figure.
  std::vector<std::string> warnings{};
};

/// Reads the output of benchmarks (docs/machines.md), each told by its content. A folder stands for
/// its files. Each result lists what the files do not give in its `assumed`, and what is doubtful
/// in its `warnings`. Throws FileError for a file that is damaged or unknown, or if none gives a
/// figure; and UsageError for no files, a bad option, a collective whose node count is not known,
/// or runs on different cards.
[[nodiscard]] Imported import_benchmarks(const std::vector<std::string>& paths,
                                         const ImportOptions& options = {});

/// The machine of `import_benchmarks`, with all warnings. Throws likewise, and UsageError if the
/// files describe only a GPU.
[[nodiscard]] Machine import_machine(const std::vector<std::string>& paths,
                                     const ImportOptions& options = {});

}  // namespace bsp
