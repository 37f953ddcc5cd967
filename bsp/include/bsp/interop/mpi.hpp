#pragma once

#include <mpi.h>

#include <bsp/core/options.hpp>
#include <bsp/runtime/environment.hpp>

namespace bsp {

/// Makes an Environment on the ranks of `communicator`, inside an application that has started MPI
/// (the "host").
///
///     bsp::Environment env = bsp::attach(MPI_COMM_WORLD);
///     env.spawn([](bsp::World& world) {
///       world.log_once("running on ", world.size(), " ranks");
///     });
///
/// Collective over `communicator`, as is the Environment's destruction. Any intracommunicator will
/// do, and disjoint ones run at once. Throws UsageError before `MPI_Init`, and for `MPI_COMM_NULL`
/// or an intercommunicator.
///
/// - bsp never starts or ends the host's MPI, or the process: a failure is thrown on every rank,
///   and MPI stays usable. Only `Options::timeout`, if it is set, calls `MPI_Abort`. bsp sets no
///   signal handler, and error handlers only on its own communicators.
/// - It communicates on duplicates, so it matches no receive of the host's, not even a wildcard.
/// - It calls MPI in every long wait, and otherwise every 32 supersteps or every millisecond,
///   whichever is longer. So the host's pending messages keep moving.
/// - Its objects may outlive `MPI_Finalize`, which completes the ledger of a Context that is still
///   open. To run a block then throws. For this bsp sets attributes on `MPI_COMM_SELF`.
///
/// In a ledger, each superstep has the time that the host's own code took before it, from the
/// return of the first `open` or `spawn` on. If that differs between the ranks, the early ones wait
/// in the block's first sync, and `bsp show` calls that wait a late host and names the rank. The
/// ledger also has the memory of each process on entering a block. A prediction gives the time of
/// the blocks alone, and the peak memory of the whole process. For a ledger of the host and its
/// blocks together, use `bsp record` or `bsp rehearse`.
///
/// Cost: it creates communicators and shared memory, which takes milliseconds, so keep the result.
/// A later spawn takes microseconds.
[[nodiscard]] Environment attach(MPI_Comm communicator, const Options& options = {});

/// Returns a new communicator of `world`'s ranks, in the same order, for calling an MPI library
/// inside a block. It has the error handler of `MPI_COMM_WORLD`, and the caller must free it.
///
///     MPI_Comm communicator = bsp::mpi_communicator(world);
///     MPI_Barrier(communicator);
///     MPI_Comm_free(&communicator);
///
/// Collective; ends the superstep as `World::sync` does. Throws UsageError if the ranks run in one
/// process, as under `BSP_RANKS`.
///
/// Cost: one superstep, one more barrier and an `MPI_Comm_dup`.
[[nodiscard]] MPI_Comm mpi_communicator(World& world, Site site = std::source_location::current());

}  // namespace bsp
