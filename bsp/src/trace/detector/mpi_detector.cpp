// bsp rehearse preloads this when it tries a program in one process. A program that starts MPI
// cannot be rehearsed that way, so it is ended there, and leaves the file BSP_LEDGER.mpi as a sign.

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <unistd.h>

extern "C" {

[[noreturn]] void bsp_note_start_of_mpi() {
  std::array<char, PATH_MAX> path{};
  if (const char* ledger = std::getenv("BSP_LEDGER")) {
    std::snprintf(path.data(), path.size(), "%s.mpi", ledger);
    creat(path.data(), 0600);
  }
  _exit(EXIT_FAILURE);
}

// Fortran's bindings call the PMPI names.
// NOLINTBEGIN(readability-identifier-naming)
[[noreturn, gnu::alias("bsp_note_start_of_mpi")]] void MPI_Init();
[[noreturn, gnu::alias("bsp_note_start_of_mpi")]] void MPI_Init_thread();
[[noreturn, gnu::alias("bsp_note_start_of_mpi")]] void PMPI_Init();
[[noreturn, gnu::alias("bsp_note_start_of_mpi")]] void PMPI_Init_thread();
// NOLINTEND(readability-identifier-naming)
}
