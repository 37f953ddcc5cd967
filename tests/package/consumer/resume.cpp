#include <bsp/bsp.hpp>
#include <bsp/checkpoint/checkpoint.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    int runs = 0;
    bsp::Checkpoint checkpoint(world, "runs.h5");
    checkpoint.add("runs", runs);
    checkpoint.restore();
    world.log_once("run ", ++runs);
    checkpoint.save();
  });
}
