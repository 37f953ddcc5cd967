#pragma once

#include <mpi.h>

#include <bsp/core/options.hpp>
#include <bsp/runtime/environment.hpp>

namespace bsp {

/// An Environment on the ranks of `communicator`, inside an application that has started MPI.
/// Collective. bsp talks on duplicates only, and never ends MPI or the process: a failure is thrown
/// on every rank, and MPI stays usable. Only a timeout, if one is set, calls MPI_Abort.
[[nodiscard]] Environment attach(MPI_Comm communicator, const Options& options = {});

/// A new communicator of `world`'s ranks, in their order, with MPI_COMM_WORLD's error handler. The
/// caller frees it. Collective; ends the superstep as `sync` does. Throws UsageError in a
/// rehearsal.
[[nodiscard]] MPI_Comm mpi_communicator(World& world, Site site = std::source_location::current());

}  // namespace bsp
