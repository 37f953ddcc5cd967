#include <bsp/core/error.hpp>
#include <bsp/interop/mpi.hpp>

#include "runtime/session.hpp"
#include "runtime/wording.hpp"
#include "transport/mpi/mpi_job.hpp"

namespace bsp {

Environment attach(MPI_Comm communicator, const Options& options) {
  if (detail::asks_for_ranks_in_process(options))
    throw UsageError(detail::cannot_rehearse("bsp::attach"));
  return Environment(
      std::make_shared<detail::Session>(detail::join_host_job(communicator), options));
}

}  // namespace bsp
