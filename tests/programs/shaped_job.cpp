#include <string>
#include <vector>

#include <bsp/bsp.hpp>

// A program whose bottleneck is known. Usage: shaped-job SHAPE [LABEL]

namespace {

struct Shape {
  int supersteps;
  /// Of all ranks together.
  double flops;
  /// How many times as much the last rank does as each other.
  double skew;
  std::size_t words;
};

Shape shape_named(const std::string& name) {
  if (name == "balanced") return {20, 8e6, 1, 64};
  if (name == "imbalanced") return {20, 8e6, 6, 64};
  if (name == "bandwidth") return {200, 1e4, 1, 1 << 19};
  // With no work at all, the verdict would rest on timings.
  return {5000, 16, 1, 1};
}

void compute(bsp::World& world, double flops) {
  volatile double sum = 0;
  for (auto left = static_cast<long>(flops); left > 0; --left) sum = sum + 1;
  world.work(flops);
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment environment(argc, argv);
  const Shape shape = shape_named(argc > 1 ? argv[1] : "");
  const std::string label = argc > 2 ? argv[2] : "main loop";
  environment.spawn([&](bsp::World& world) {
    const std::vector<double> block(shape.words, 1.0);
    bsp::Array<double> landing(world, shape.words);
    const double share =
        (world.next_rank() == 0 ? shape.skew : 1) / (world.size() - 1 + shape.skew);
    world.sync("setup");
    for (int step = 0; step < shape.supersteps; ++step) {
      compute(world, shape.flops * share);
      landing.put_unbuffered(world.next_rank(), 0, block);
      world.sync(label);
    }
  });
}
