#include <bsp/interop/mpi.hpp>

#include "runtime/session/session.hpp"
#include "transport/mpi/mpi_job.hpp"

namespace bsp {

Environment attach(MPI_Comm communicator, const Options& options) {
  return Environment(
      std::make_shared<detail::Session>(detail::join_host_job(communicator), options));
}

MPI_Comm mpi_communicator(World& world, Site site) {
  using namespace detail;
  Team& team = team_of(world);
  team.require_all_ranks({"mpi_communicator", site});
  const auto* transport = dynamic_cast<const MpiTransport*>(&team.transport());
  if (transport == nullptr)
    team.throw_usage("ranks that BSP_RANKS runs in one process have no MPI communicator", &site);
  MPI_Comm made = MPI_COMM_NULL;
  team.collective({"mpi_communicator", site}, {}, [&](const ReceivedContributions&) {
    // MPI would wait for ever for a rank that found a bad request in this sync.
    team.exchange("mpi_communicator");
    check_mpi(MPI_Comm_dup(transport->communicator().handle(), &made), "MPI_Comm_dup");
  });
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  check_mpi(MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler), "MPI_Comm_get_errhandler");
  check_mpi(MPI_Comm_set_errhandler(made, handler), "MPI_Comm_set_errhandler");
  check_mpi(MPI_Errhandler_free(&handler), "MPI_Errhandler_free");
  return made;
}

}  // namespace bsp
