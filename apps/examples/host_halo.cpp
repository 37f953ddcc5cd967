// An MPI application with a partitioned mesh, which keeps a halo between its time steps.
#include <cstdio>
#include <vector>

#include <mpi.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

// A ghost is a copy of the cell at `index` among those of `owner`.
struct Ghost {
  int owner;
  std::size_t index;
};

bsp::Halo plan_halo(bsp::World& world, std::size_t cell_count, const std::vector<Ghost>& ghosts) {
  const auto cells = bsp::Distribution::with_sizes(bsp::all_gather(world, cell_count));
  std::vector<std::size_t> needed(ghosts.size());
  for (std::size_t i = 0; i < ghosts.size(); ++i)
    needed[i] = cells.global(ghosts[i].owner, ghosts[i].index);
  return {world, cells, needed};
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int p = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &p);
  std::vector<double> owned(10 + rank, rank);
  const std::vector<Ghost> ghosts{{(rank + 1) % p, 9}};
  std::vector<double> copies(ghosts.size());

  bsp::Context context = bsp::attach(MPI_COMM_WORLD).open();
  bsp::Halo halo = plan_halo(context.world(), owned.size(), ghosts);
  for (int step = 0; step < 3; ++step) {
    context.run([&](bsp::World&) { halo.start(owned, copies, "halo").wait(); });
    owned[9] += copies[0];
  }
  context.close();

  if (rank == 0) std::printf("cell 9 holds %g\n", owned[9]);
  MPI_Finalize();
}
