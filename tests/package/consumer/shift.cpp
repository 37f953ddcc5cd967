#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    bsp::Array<double> x(world, 1024);
    x.put(world.next_rank(), 0, 1.0 + world.rank());
    world.work(2048);
    world.sync("shift");
    const double total = bsp::all_reduce(world, x[0], std::plus<>{});
    world.log_once("total ", total);
  });
}
