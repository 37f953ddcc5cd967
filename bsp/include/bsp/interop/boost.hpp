#pragma once

// Boost.MPI and Boost.Serialization. Link to bsp::boost.
#include <bsp/interop/serialization.hpp>
//
#include <boost/mpi/communicator.hpp>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

namespace bsp {

[[nodiscard]] inline Environment attach(const boost::mpi::communicator& communicator,
                                        const Options& options = {}) {
  return attach(static_cast<MPI_Comm>(communicator), options);
}

/// As `mpi_communicator`, but the result frees itself.
[[nodiscard]] inline boost::mpi::communicator boost_communicator(
    World& world, Site site = std::source_location::current()) {
  return {mpi_communicator(world, site), boost::mpi::comm_take_ownership};
}

}  // namespace bsp
