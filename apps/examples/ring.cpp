#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    bsp::Var<int> token(world, world.rank());
    int sum = 0;
    for (int step = 0; step < world.size(); ++step) {
      token.put(world.next_rank(), token.value());
      world.sync("pass on");
      sum += token.value();
    }
    world.log("rank ", world.rank(), " has token ", token.value(), " back, and saw a sum of ", sum);
  });
}
