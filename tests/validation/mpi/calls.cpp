// Times the shortest MPI calls on 2 ranks, to show what recording adds. Prints NAME:SECONDS for
// each.

#include <array>
#include <cstdio>

#include <mpi.h>

namespace {

template <class Calls>
void time_calls(int rank, const char* name, int call_count, Calls calls) {
  constexpr int repeats = 50'000;
  for (int i = 0; i < repeats / 10; ++i) calls();
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int i = 0; i < repeats; ++i) calls();
  if (rank == 0) std::printf("%s:%.4e\n", name, (MPI_Wtime() - start) / repeats / call_count);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int other = 1 - rank;
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  double out = rank;
  double in = 0;
  time_calls(rank, "MPI_Allreduce", 1,
             [&] { MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_MAX, copy); });
  time_calls(rank, "MPI_Sendrecv", 1, [&] {
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, other, 0, &in, 1, MPI_DOUBLE, other, 0, copy,
                 MPI_STATUS_IGNORE);
  });
  time_calls(rank, "MPI_Irecv, MPI_Isend and MPI_Waitall, each", 3, [&] {
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(&in, 1, MPI_DOUBLE, other, 0, copy, requests.data());
    MPI_Isend(&out, 1, MPI_DOUBLE, other, 0, copy, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  });
  time_calls(rank, "MPI_Iprobe", 1, [&] {
    int is_there = 0;
    MPI_Iprobe(other, 1, copy, &is_there, MPI_STATUS_IGNORE);
  });
  MPI_Finalize();
}
