#include <exception>

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>

#include "transport/mpi/communicator.hpp"

namespace bsp::detail {

Communicator::Communicator(MPI_Comm owned) : handle_(owned) {
  const auto owner =
      std::make_shared<const boost::mpi::communicator>(owned, boost::mpi::comm_take_ownership);
  owner_ = owner;
  rank_ = owner->rank();
  size_ = owner->size();
  check_mpi(MPI_Comm_set_errhandler(owned, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

std::shared_ptr<const void> start_mpi(int* argc, char*** argv) {
  using boost::mpi::environment;
  constexpr auto level = boost::mpi::threading::funneled;
  constexpr bool abort_on_exception = false;

  // MPI_Finalize waits for all ranks, and an exception may be this rank's alone. A process that
  // exits without it makes the launcher end the job, so the others cannot hang.
  const auto end = [exceptions = std::uncaught_exceptions()](const environment* started) {
    if (std::uncaught_exceptions() <= exceptions) delete started;
  };
  const std::shared_ptr<const environment> started(
      argc != nullptr ? new environment(*argc, *argv, level, abort_on_exception)
                      : new environment(level, abort_on_exception),
      end);

  // Boost.MPI changes the handler, but the program's own MPI calls expect the standard one.
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL),
            "MPI_Comm_set_errhandler");
  return started;
}

}  // namespace bsp::detail
