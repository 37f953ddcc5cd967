// Programs with supersteps of bsp's that cannot be rehearsed in one process.

#include <string_view>

#include <mpi.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

namespace {

void solve(bsp::World& world) {
  world.parameter("n", 5);
  bsp::Array<double> x(world, 5);
  x.put(world.next_rank(), 0, std::vector<double>(5));
  world.work(100);
  world.sync("shift");
  bsp::World near = world.neighbourhood(std::vector{world.next_rank()});
  bsp::Array<double> y(near, 3);
  y.put(near.next_rank(), 0, std::vector<double>(3));
  near.sync("near");
  MPI_Comm library = bsp::mpi_communicator(world);
  MPI_Barrier(library);
  MPI_Comm_free(&library);
}

void embed() {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  // Rank 0 stays out, and the others are renumbered.
  MPI_Comm solvers = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, -rank, &solvers);
  std::optional<bsp::Environment> env;
  if (rank > 0) env.emplace(bsp::attach(solvers));
  for (int step = 0; step < 2; ++step) {
    if (env) env->spawn(solve);
    double sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  }
  env.reset();
  MPI_Finalize();
}

int visit_count = 0;

void count_in_a_global() {
  bsp::Environment env;
  env.spawn([](bsp::World& world) {
    ++visit_count;
    world.sync();
    world.work(visit_count);
    world.sync("visits");
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::string_view(argv[1]) == "embeds" ? embed() : count_in_a_global();
}
