#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace bsp {

/// Where a `gpu::Device` runs its kernels.
enum class Backend : std::uint8_t {
  /// On a GPU if there is one and nvcc compiled the file that makes the Device, and otherwise
  /// emulated. Rank 0 says which.
  ///
  /// It is an error if a GPU or its driver is there but does not work, or if Slurm has given the
  /// job GPUs and there is none. So is a job in which some ranks fall back to emulation and others
  /// have a GPU; that shows in the first sync after both have made a Device.
  automatic,
  /// On a CUDA GPU. If none can be used, the Device's constructor throws Error with the reason.
  cuda,
  /// On the host, in memory of their own, and only at the next wait for the device. A View checks
  /// its index, and undefined elements are NaN or -1. A rank may choose this while others have a
  /// GPU.
  emulated
};

/// Settings of an Environment, which reads them once, when it is constructed.
///
///     bsp::Options options;
///     options.ledger = "run.jsonl";
///     options.timeout = 600;
///     bsp::Environment env(argc, argv, options);
///
/// A field that is left unset is taken from the environment variable named in its comment. A
/// variable writes a switch as 0 or 1, and a number as core/units.hpp describes. An invalid value
/// makes the construction of the Environment fail. A `BSP_` variable that bsp does not know gets a
/// warning, with the nearest name. Where only rank 0's value is used, the launcher need not pass
/// the variable on.
struct Options {
  // The initialisers let callers name some fields only, without a compiler warning.

  /// `BSP_LEDGER`: the file in which to record the work, traffic and times of every superstep.
  /// Default: empty, which records nothing. Only rank 0's value is used. docs/formats.md describes
  /// the contents. What follows does not apply to `bsp record`.
  ///
  /// **What it may replace.** The path may be new, an empty file or a ledger. A pipe, a device or a
  /// descriptor such as `/dev/stdout` is written to. Any other file is refused before the work, as
  /// is a read-only one, and an input of the run by whatever link. The inputs that bsp can know of
  /// are the program's standard input and the files on its command line.
  ///
  /// - If `run.jsonl` holds a complete ledger, the new one is `run.partial` until its first block
  ///   has ended well. So a job that fails or is killed leaves both, and the tools then warn that
  ///   `run.jsonl` is of a previous run.
  /// - From then until the program ends, the old one is `run.jsonl.earlier`. It gets its name back
  ///   if a later block fails or cannot be written, and stays there if the job is killed.
  /// - A write that fails never ends the run. On a full disk, beyond `ulimit -f` or with a closed
  ///   pipe there is one warning. Signal handlers and masks stay as they were.
  ///
  /// **Several blocks.** The blocks and Contexts of one Environment follow each other in one file,
  /// and their totals add up. A block on another number of ranks, or another Environment of the
  /// same job, writes `run.2.jsonl`, then `run.3.jsonl`; between processes that needs a file system
  /// with locks. Such a file replaces only a ledger that bsp numbered itself, and otherwise takes
  /// the next number. A pipe or a descriptor gets the later ledgers too, each with its header.
  ///
  /// **When it is written.** The ranks collect binary records and write them together: after 1,024
  /// supersteps (fewer in a large rehearsal), at the first sync after a second has passed, at a
  /// `split` of the whole World, and at the end of each block. So memory use does not grow with the
  /// length of the run. The file does, by about 250 bytes a superstep, and among neighbours by
  /// about 50 more for each rank.
  ///
  /// - While only groups, neighbours or split syncs take steps, each rank sends its records to rank
  ///   0 at least once a second, from a sync or a long wait, and waits for no answer. A superstep
  ///   is written once its ranks have sent it and all before it, so the lines of unrelated groups
  ///   mix differently from run to run. Rank 0's time for this shows in its partners' `wait`.
  /// - Records stay in memory, at about 300 bytes each, while rank 0 is computing or cannot keep
  ///   up, or while a rank that has an older one is computing. On a simulated cluster those of
  ///   groups stay until the whole World syncs.
  /// - After 2^32 supersteps in a row of groups alone there is a warning, and only the totals grow
  ///   until the whole World syncs.
  /// - A job that is killed or aborted leaves a ledger without what was not yet written and without
  ///   a last `end` record, perhaps with half a last line. It is read as far as it goes and marked
  ///   as partial. So is the ledger of a run that failed.
  std::optional<std::string> ledger = std::nullopt;

  /// `BSP_SHARED_MEMORY`: whether the ranks of a node communicate through shared memory. If false,
  /// they use MPI messages. Default: true.
  ///
  /// The shared memory lies in `/dev/shm`. So does an Array of 128 KiB or more (512 KiB in a job on
  /// several nodes) that bsp allocates, so that the node's other ranks can write straight into it.
  /// Huge pages may not be available there; to keep an Array in ordinary memory, make it over your
  /// own span. A child of `fork()` gets its own copy of such arrays, which `fork()` takes the time
  /// and memory to make; `system()` and `posix_spawn` do not.
  ///
  /// If `/dev/shm` runs short, as Docker's 64 MB does, bsp falls back to MPI messages and ordinary
  /// memory, with one warning for each node that names the cause. A crash leaves nothing of bsp's
  /// there.
  std::optional<bool> shared_memory = std::nullopt;

  /// `BSP_RANKS`: runs this many ranks as fibers inside this process, which is called a rehearsal.
  /// Default: the launcher's processes are the ranks.
  ///
  /// There is no launcher, and MPI is never started. Results have the same bits as under MPI, and
  /// the ledger the same w and h. It is also a way to run on all cores, and to debug:
  ///
  ///     BSP_RANKS=4 BSP_WORKERS=1 gdb ./my_program
  ///
  /// These things differ from a run under MPI:
  ///
  /// - The ranks share the program's globals, its `static` variables and all that a block captures
  ///   by reference, so keep a rank's state inside the block. Ranks on one worker also share
  ///   `thread_local` variables.
  /// - The code around the blocks runs once, and `Environment::rank` is 0 there.
  /// - A program that calls `attach`, `Environment::open` or MPI itself cannot run this way, and
  ///   the first two say so.
  /// - A rank keeps its worker until its next sync. So its compute time is its own, also on a busy
  ///   machine, but it must not wait for another rank by other means, such as a lock or the first
  ///   use of a `static` whose initialiser syncs.
  /// - OpenMP works between syncs. A sync inside a parallel region needs a worker for each rank,
  ///   and must come from the region's first thread (`omp master`); otherwise it is refused.
  /// - A deadlock, also over such a lock, or a stack overflow ends the program with a message.
  /// - More ranks than the machine can hold are refused at once, with the limit and what it would
  ///   take. Beyond about 32,000, Linux needs a larger `vm.max_map_count`.
  /// - With more ranks than workers, only the compute times in the ledger are those of a real run,
  ///   and `bsp predict` compares with no measured time.
  std::optional<int> ranks = std::nullopt;

  /// `BSP_WORKERS`: the number of threads that run a rehearsal's ranks. Default:
  /// `available_core_count()`.
  std::optional<int> workers = std::nullopt;

  /// `BSP_STACK`, as in `512K` or `32MiB`: the stack size of each rank of a rehearsal, from 64 kB
  /// to 64 GiB. Default: 8 MiB. Only the pages in use take memory.
  std::optional<std::size_t> stack_bytes = std::nullopt;

  /// `BSP_CHECK`: enables slow checks for conflicting accesses. Default: false. Only rank 0's value
  /// is used.
  ///
  /// At the price of sorting all requests and hashing unbuffered data, it makes each of these an
  /// error:
  ///
  /// - Two ranks write the same element in one superstep, unless both accumulate.
  /// - The source of a `put_unbuffered`, or the destination of a `get_unbuffered`, changes between
  ///   the call and the sync.
  /// - In the sync, another request writes an unbuffered put's source, or meets the remote end of
  ///   an unbuffered call where either of the two writes.
  /// - The ghosts of a started exchange on a Halo, a Grid or Particles, or the elements that it
  ///   sends, change before its `wait`. The ghosts also have all bits set until then, which is a
  ///   NaN or -1, so that an early read shows in the result.
  /// - Two threads of an emulated kernel race; see `gpu::Device`.
  ///
  /// It cannot see a read that comes too soon, or what the target's own code does to the remote
  /// end.
  std::optional<bool> check = std::nullopt;

  /// `BSP_TIMEOUT`, as in `600` or `10min`: the longest time in seconds that a rank may wait in a
  /// sync. Default: 0, which means no limit. Only rank 0's value is used.
  ///
  /// A rank that has waited so long reports who waits where and who is missing, and calls
  /// `MPI_Abort`, inside a host application too. So set it above the longest compute phase. A loop
  /// of `Pending::test` counts as a wait. Time for which the job was suspended does not count, and
  /// ranks that sit out a `spawn(p, block)` have no timeout. In a rehearsal, where ranks take
  /// turns, it is the time for which one rank has run without reaching a sync while another could
  /// not go on.
  std::optional<double> timeout = std::nullopt;

  /// `BSP_DEVICE` (`auto`, `cuda` or `emulated`): the default back end of a `gpu::Device`. Default:
  /// `auto`. A rank that does not set this field takes rank 0's value.
  std::optional<Backend> device = std::nullopt;

  /// `BSP_CUDA_AWARE_MPI`: whether ghosts in device memory are given to MPI where they are, and not
  /// copied through the host. Default: what the MPI library reports. Only rank 0's value is used.
  /// With an MPI that is not CUDA-aware, true crashes the program.
  ///
  /// bsp asks MPI by `MPIX_Query_cuda_support`. Open MPI 4 answers only for its build, so there
  /// `opal_cuda_support` must also be on, which in conda-forge's package it is not, and a UCX that
  /// is loaded must have its CUDA module.
  ///
  /// Some messages go through the host even so: those of `migrate` and `build_ghosts`, and inside a
  /// node a grid's first exchange and any with a rank that has no GPU. Where control groups hide
  /// the ranks' cards from each other, as with Slurm's `--gpus-per-task`, MPI may fail to copy
  /// between them. Then all messages inside a node go through the host, unless this is set to true.
  std::optional<bool> cuda_aware_mpi = std::nullopt;
};

}  // namespace bsp
