#pragma once

#include <mpi.h>

#include <bsp/core/options.hpp>
#include <bsp/runtime/environment.hpp>

namespace bsp {

/// Makes an Environment on the ranks of `communicator`, inside an application that has started MPI.
///
///     bsp::Environment env = bsp::attach(MPI_COMM_WORLD);
///     env.spawn([](bsp::World& world) {
///       world.log_once("running on ", world.size(), " ranks");
///     });
///
/// Collective over `communicator`, as is the Environment's destruction. It creates communicators
/// and shared memory, so keep the result for later spawns. bsp communicates on duplicates only, and
/// never ends MPI or the process: a failure is thrown on every rank, and MPI stays usable. Only
/// `Options::timeout`, if it is set, calls MPI_Abort.
/// Throws UsageError before MPI_Init, and for MPI_COMM_NULL or an intercommunicator.
[[nodiscard]] Environment attach(MPI_Comm communicator, const Options& options = {});

/// Returns a new communicator of `world`'s ranks, in the same order, for calling an MPI library
/// inside a block. It has MPI_COMM_WORLD's error handler, and the caller must free it.
///
///     MPI_Comm communicator = bsp::mpi_communicator(world);
///     MPI_Barrier(communicator);
///     MPI_Comm_free(&communicator);
///
/// Collective; ends the superstep as `World::sync` does. Throws UsageError in a rehearsal.
/// Cost: one superstep, one more barrier and an MPI_Comm_dup.
[[nodiscard]] MPI_Comm mpi_communicator(World& world, Site site = std::source_location::current());

}  // namespace bsp
