#include <cstdio>
#include <span>
#include <string_view>

#include <mpi.h>

#include "scenarios.hpp"

int main(int argc, char** argv) {
  const std::span<char*> words(argv, argc);
  mpi_job::Scenarios scenarios = mpi_job::patterns();
  scenarios.merge(mpi_job::all_calls());
  if (words.size() < 2 || !scenarios.contains(words[1])) return 2;
  int provided = 0;
  MPI_Init_thread(&argc, &argv,
                  std::string_view(words[1]) == "threads-call-at-once" ? MPI_THREAD_MULTIPLE
                                                                       : MPI_THREAD_FUNNELED,
                  &provided);
  mpi_job::Job job{0, 0, words.size() > 2 ? std::stoi(words[2]) : 1};
  MPI_Comm_rank(MPI_COMM_WORLD, &job.rank);
  MPI_Comm_size(MPI_COMM_WORLD, &job.p);
  scenarios.at(words[1])(job);
  MPI_Finalize();
  if (job.rank == 0) std::puts("done");
}
