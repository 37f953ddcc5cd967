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
/// Construction, `spawn` and `open` are collective, and all ranks destroy the Environment at the
/// same point. Use it from one thread at a time, which must be allowed to call MPI.
///
/// If MPI has not been started, the program is "standalone": the Environment starts and finalises
/// MPI, and any failure, including a bad setting, is printed once and ends the job with status 1.
/// Otherwise MPI belongs to the host application, and failures are thrown on every rank. To run on
/// a communicator of your own, see `attach` in <bsp/interop/mpi.hpp>.
///
/// With `Options::ranks` or BSP_RANKS (a "rehearsal") the program is standalone too, but MPI is
/// never started: the code around the blocks runs once, as rank 0, and each block runs on that many
/// fibers.
class Environment {
 public:
  /// Joins all ranks that the launcher started. `argc` and `argv` are passed to MPI if the
  /// Environment starts it.
  explicit Environment(const Options& options = {});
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
  void spawn(Block block, std::source_location location = std::source_location::current());

  /// Runs `block` on ranks 0 to p - 1 only. The other ranks must make the call too: they wait for
  /// the block to end, and share its failure. Fails unless all ranks pass the same `p`, from 1 to
  /// `available_ranks()`.
  void spawn(int p, Block block, std::source_location location = std::source_location::current());

  /// Opens a Context on all ranks, which may outlive the Environment. Collective. It needs MPI: in
  /// a rehearsal the program ends with a message.
  [[nodiscard]] Context open();

 private:
  void start(int* argc, char*** argv, const Options& options);
  [[nodiscard]] detail::Session& session() const;

  /// Exactly one of these is set: `rehearsal_` in a rehearsal, and `session_` otherwise.
  std::shared_ptr<detail::Session> session_;
  std::shared_ptr<detail::Rehearsal> rehearsal_;
};

}  // namespace bsp
