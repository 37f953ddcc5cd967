#include <exception>

#include "transport/mpi/wrappers/communicator.hpp"

// Stands in for communicator_boost.cpp where Boost.MPI was built for another MPI, or is absent.

namespace bsp::detail {

Communicator::Communicator(MPI_Comm owned)
    : owner_(this,
             [owned](const void*) mutable {
               if (!has_mpi_ended()) MPI_Comm_free(&owned);
             }),
      handle_(owned) {
  check_mpi(MPI_Comm_rank(owned, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(owned, &size_), "MPI_Comm_size");
  check_mpi(MPI_Comm_set_errhandler(owned, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

std::shared_ptr<const void> start_mpi(int* argc, char*** argv) {
  int provided = 0;
  check_mpi(MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  // During unwinding MPI is left running, for the reason that communicator_boost.cpp gives.
  return std::shared_ptr<const int>(new int(std::uncaught_exceptions()), [](const int* exceptions) {
    if (std::uncaught_exceptions() <= *exceptions && !has_mpi_ended()) MPI_Finalize();
    delete exceptions;
  });
}

}  // namespace bsp::detail
