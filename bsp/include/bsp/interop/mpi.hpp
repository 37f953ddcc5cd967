#pragma once

#include <mpi.h>

#include <bsp/core/options.hpp>
#include <bsp/runtime/environment.hpp>

namespace bsp {

/// An Environment on the ranks of `communicator`, inside an application that has started MPI.
/// Collective. bsp talks on duplicates only, and never ends MPI or the process: a failure is thrown
/// on every rank, and MPI stays usable.
[[nodiscard]] Environment attach(MPI_Comm communicator, const Options& options = {});

}  // namespace bsp
