#include <bsp/interop/mpi.hpp>

#include "runtime/session.hpp"
#include "transport/mpi/mpi_job.hpp"

namespace bsp {

Environment attach(MPI_Comm communicator, const Options& options) {
  return Environment(
      std::make_shared<detail::Session>(detail::join_host_job(communicator), options));
}

}  // namespace bsp
