#include <exception>

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <unistd.h>

#include "transport/mpi/wrappers/communicator.hpp"

namespace bsp::detail {
namespace {

/// A deleter that does nothing in a forked child, where Boost's destructors must not call MPI.
struct DeleteInThisProcess {
  void operator()(const auto* object) const {
    if (getpid() == process) delete object;
  }

  pid_t process = getpid();
};

}  // namespace

Communicator::Communicator(MPI_Comm owned) : handle_(owned) {
  const std::shared_ptr<const boost::mpi::communicator> owner(
      new boost::mpi::communicator(owned, boost::mpi::comm_take_ownership), DeleteInThisProcess());
  owner_ = owner;
  rank_ = owner->rank();
  size_ = owner->size();
  check_mpi(MPI_Comm_set_errhandler(owned, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

std::shared_ptr<const void> start_mpi(int* argc, char*** argv) {
  using boost::mpi::environment;
  constexpr auto level = boost::mpi::threading::funneled;
  constexpr bool abort_on_exception = false;

  // MPI_Finalize is skipped during stack unwinding: it waits for all ranks, and only this rank may
  // have thrown. The launcher ends the job when a process exits without it, so the others cannot
  // hang.
  const auto end = [exceptions = std::uncaught_exceptions(),
                    destroy = DeleteInThisProcess()](const environment* started) {
    if (std::uncaught_exceptions() <= exceptions) destroy(started);
  };
  const std::shared_ptr<const environment> started(
      argc != nullptr ? new environment(*argc, *argv, level, abort_on_exception)
                      : new environment(level, abort_on_exception),
      end);

  // Boost.MPI changes the error handler, but the program's own MPI calls expect the default one.
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL),
            "MPI_Comm_set_errhandler");
  return started;
}

}  // namespace bsp::detail
