// Sums over the rows of a grid of ranks, and gathers the sums along a column.
#include <vector>

#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    const int columns = bsp::balanced_grid(world.size())[1];
    bsp::World row = world.split(world.rank() / columns);
    bsp::World column = world.split(world.rank() % columns);
    const int row_sum = bsp::all_reduce(row, world.rank(), std::plus<>());
    const std::vector<int> sums = bsp::all_gather(column, row_sum);
    for (const int sum : sums) world.log_once("row sum ", sum);
  });
}
