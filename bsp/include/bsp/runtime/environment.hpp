#pragma once

#include <memory>
#include <source_location>

#include <bsp/core/options.hpp>
#include <bsp/runtime/context.hpp>

namespace bsp {

namespace detail {
class Rehearsal;
}

/// The entry point of a program: joins the ranks of a job, and runs SPMD blocks on them.
///
///     bsp::Environment env(argc, argv);
///     env.spawn([](bsp::World& world) {
///       world.log("hello from rank ", world.rank(), " of ", world.size());
///     });
///
/// Construction, `spawn` and `open` are collective. Destruction frees communicators, so all ranks
/// destroy the Environment at the same point, as for `MPI_Comm_free`.
///
/// If MPI has not been started, the program is "standalone": the Environment starts and finalises
/// MPI, and any failure, including a bad setting, is printed once and ends the job with status 1.
/// Otherwise MPI belongs to the host application, and failures are thrown on every rank. To run on
/// a communicator of your own, see `attach` in `<bsp/interop/mpi.hpp>`.
///
/// With `Options::ranks` or `BSP_RANKS` (a "rehearsal") the program is standalone too, but MPI is
/// never started: the code around the blocks runs once, as rank 0, and each block runs on that many
/// fibers.
///
/// Threads may share the elements of containers, and little else:
///
/// - The calls of an Environment and its Contexts, syncs, collectives, `resize` and making a
///   container need a thread that may call MPI, and one at a time for each Environment. A
///   standalone program asks for `MPI_THREAD_FUNNELED`, so there it is the thread that made the
///   Environment.
/// - `put`, `get`, `send`, `work`, `region` and the calls of a `gpu::Device` may come from any
///   thread, one at a time for each World and its groups. Use `omp critical`, or the main thread.
/// - Between syncs, any threads at once may use the elements of an Array or a Var, and a span from
///   `Queue::receive`, as in an OpenMP loop.
class Environment {
 public:
  /// Joins all ranks that the launcher started. Collective. If the launcher does not fit the MPI
  /// library, so that each task starts as a job of one rank, the program ends with a message and
  /// does not run once for each.
  ///
  /// Cost: it creates communicators and shared memory, so keep the Environment for later spawns.
  explicit Environment(const Options& options = {});
  /// Also passes `argc` and `argv` to MPI, if the Environment starts it.
  Environment(int argc, char** argv, const Options& options = {});
  /// For internal use.
  explicit Environment(std::shared_ptr<detail::Session> session);

  /// The number of ranks in the Environment, which is the most that `spawn` can use.
  [[nodiscard]] int available_ranks() const;
  /// This process's rank, for use outside a block, such as to print once. It is 0 in a rehearsal.
  [[nodiscard]] int rank() const;

  /// Runs `block` on all ranks with a new World, and returns when all have finished. The end of the
  /// block ends a last superstep, after the block's locals have been destroyed. An exception that
  /// leaves the block on any rank is a failure of all. Any number of spawns may follow each other.
  ///
  /// Under MPI, a block on all ranks may itself call `spawn` or `open`, if every rank does.
  ///
  /// Requests on a destroyed local container that nobody could see are dropped in that last
  /// superstep. A put to an Array over your own memory, or a get into a destination, is then a
  /// mistake, so sync before the block returns.
  ///
  /// Cost: that of the block, and of its last superstep.
  void spawn(Block block, std::source_location location = std::source_location::current());

  /// Runs `block` on ranks 0 to p - 1 only. The other ranks must make the call too: they wait for
  /// the block to end, and share its failure. Fails unless all ranks pass the same `p`, from 1 to
  /// `available_ranks()`.
  void spawn(int p, Block block, std::source_location location = std::source_location::current());

  /// Opens a Context on all ranks, which may outlive the Environment. Collective. It needs MPI: in
  /// a rehearsal the program ends with a message.
  ///
  /// Cost: a few barriers, and setting up a transport unless a closed Context has left one.
  [[nodiscard]] Context open();

 private:
  void start(int* argc, char*** argv, const Options& options);
  [[nodiscard]] detail::Session& session() const;

  /// Exactly one of these is set: `rehearsal_` in a rehearsal, and `session_` otherwise.
  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::Rehearsal> rehearsal_;
};

}  // namespace bsp
