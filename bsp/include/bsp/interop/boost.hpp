#pragma once

/// \file
/// Interoperability with Boost.MPI and Boost.Serialization. Link to `bsp::boost`. It includes
/// interop/serialization.hpp.

#include <bsp/interop/serialization.hpp>
//
#include <boost/mpi/communicator.hpp>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

namespace bsp {

/// Makes an Environment on the ranks of a Boost.MPI communicator. Collective; it behaves as the
/// `attach` of interop/mpi.hpp does.
///
///     bsp::Environment env = bsp::attach(boost::mpi::communicator());
///     env.spawn([](bsp::World& world) {
///       bsp::boost_communicator(world).barrier();
///     });
[[nodiscard]] inline Environment attach(const boost::mpi::communicator& communicator,
                                        const Options& options = {}) {
  return attach(static_cast<MPI_Comm>(communicator), options);
}

/// Returns the result of `mpi_communicator` as a Boost.MPI communicator, which frees it when its
/// last copy is destroyed. Collective; ends the superstep. Throws UsageError in a rehearsal.
///
/// Cost: that of `mpi_communicator`.
[[nodiscard]] inline boost::mpi::communicator boost_communicator(
    World& world, Site site = std::source_location::current()) {
  return {mpi_communicator(world, site), boost::mpi::comm_take_ownership};
}

}  // namespace bsp
