#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn(
      [](bsp::World& world) { world.log("hello from ", world.rank(), " of ", world.size()); });
}
