#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace bsp {

/// What runs a `gpu::Device`'s kernels.
enum class Backend : std::uint8_t { automatic, cuda, emulated };

/// Settings of an Environment. One that is left unset is taken from its environment variable.
struct Options {
  // The initialisers let callers name some fields only, without a compiler warning.

  /// BSP_LEDGER: the file in which to record the run. Empty: do not record. Rank 0's value counts.
  std::optional<std::string> ledger = std::nullopt;

  /// BSP_SHARED_MEMORY: false uses MPI messages inside a node too. Default: true.
  std::optional<bool> shared_memory = std::nullopt;

  /// BSP_RANKS: run so many ranks inside this process, without MPI or a launcher. They share the
  /// program's globals, and whatever a block captures.
  std::optional<int> ranks = std::nullopt;

  /// BSP_WORKERS: the threads that carry those ranks. Default: the cores available.
  std::optional<int> workers = std::nullopt;

  /// BSP_STACK, as in 512K or 64M: the stack of each of those ranks. Default: 8 MiB.
  std::optional<std::size_t> stack_bytes = std::nullopt;

  /// BSP_CHECK: slow checks for conflicting writes, and for unbuffered data that is touched before
  /// the sync returns. Rank 0's value counts.
  std::optional<bool> check = std::nullopt;

  /// BSP_TIMEOUT: the seconds after which a wait in a sync ends the job, under `attach` too.
  /// Default: 0, for never. Rank 0's value counts.
  std::optional<double> timeout = std::nullopt;

  /// BSP_DEVICE: auto, cuda or emulated. Default: auto, which takes a GPU where there is one.
  std::optional<Backend> device = std::nullopt;
};

}  // namespace bsp
