#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace bsp {

/// Where a `gpu::Device` runs its kernels: on a CUDA GPU, or emulated on the host. `automatic`
/// takes a GPU if there is one and nvcc compiled the file that makes the Device.
enum class Backend : std::uint8_t { automatic, cuda, emulated };

/// Settings of an Environment, which reads them once, when it is constructed.
///
///     bsp::Options options;
///     options.ledger = "run.jsonl";
///     options.timeout = 600;
///     bsp::Environment env(argc, argv, options);
///
/// A field that is left unset is taken from the environment variable named in its comment. An
/// invalid value makes the construction of the Environment fail.
struct Options {
  // The initialisers let callers name some fields only, without a compiler warning.

  /// BSP_LEDGER: the file in which to record the work, traffic and times of every superstep.
  /// Default: empty, which records nothing. Only rank 0's value is used.
  std::optional<std::string> ledger = std::nullopt;

  /// BSP_SHARED_MEMORY: whether the ranks of a node communicate through shared memory. If false,
  /// they use MPI messages. Default: true.
  std::optional<bool> shared_memory = std::nullopt;

  /// BSP_RANKS: runs this many ranks as fibers inside this process, without MPI or a launcher. This
  /// is called a rehearsal. The ranks share the program's globals and whatever a block captures.
  std::optional<int> ranks = std::nullopt;

  /// BSP_WORKERS: the number of threads that run a rehearsal's ranks. Default: the cores available.
  std::optional<int> workers = std::nullopt;

  /// BSP_STACK, as in 512K or 64M: the stack size of each rank of a rehearsal. Default: 8 MiB.
  std::optional<std::size_t> stack_bytes = std::nullopt;

  /// BSP_CHECK: enables slow checks for conflicting writes, for unbuffered data that is changed
  /// before the sync returns, and for races in emulated kernels. Default: false. Only rank 0's
  /// value is used.
  std::optional<bool> check = std::nullopt;

  /// BSP_TIMEOUT: a rank that has waited this many seconds in a sync aborts the job, even under
  /// `attach`. Default: 0, which means no limit. Only rank 0's value is used.
  std::optional<double> timeout = std::nullopt;

  /// BSP_DEVICE (auto, cuda or emulated): the default back end of a `gpu::Device`. Default: auto.
  /// A rank that leaves it unset takes rank 0's value.
  std::optional<Backend> device = std::nullopt;

  /// BSP_CUDA_AWARE_MPI: whether ghosts in device memory are given to MPI where they are. Default:
  /// what the MPI library reports. Only rank 0's value is used.
  std::optional<bool> cuda_aware_mpi = std::nullopt;
};

}  // namespace bsp
