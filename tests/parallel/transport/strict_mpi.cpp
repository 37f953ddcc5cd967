// The standard lets MPI_Comm_free wait for all ranks, which the usual libraries never do. Here it
// does, so that a test hangs if ranks free their communicators at different points.
#include <mpi.h>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's profiling interface fixes the name
int MPI_Comm_free(MPI_Comm* comm) {
  PMPI_Barrier(*comm);
  return PMPI_Comm_free(comm);
}
