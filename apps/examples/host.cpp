// An MPI application that leaves one irregular exchange to bsp.
#include <cstdio>
#include <vector>

#include <mpi.h>

#include <bsp/bsp.hpp>
#include <bsp/interop/mpi.hpp>

void send_to_owners(bsp::Environment& env, std::vector<int>& keys) {
  env.spawn([&](bsp::World& world) {
    bsp::Queue<int> queue(world);
    for (const int key : keys) queue.send(key % world.size(), key);
    world.sync("keys");
    const auto arrived = queue.receive();
    keys.assign(arrived.begin(), arrived.end());
  });
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  bsp::Environment env = bsp::attach(MPI_COMM_WORLD);

  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<int> keys(1000);
  for (int i = 0; i < 1000; ++i) keys[i] = i * (rank + 1);
  send_to_owners(env, keys);

  int most = static_cast<int>(keys.size());
  MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) std::printf("the fullest rank has %d keys\n", most);
  MPI_Finalize();
}
