#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    constexpr std::size_t n = 100'000;
    world.parameter("n", n);
    bsp::DistributedArray<double> x(world, bsp::Distribution::cyclic(n, world.size()));
    for (std::size_t i = 0; i < x.local().size(); ++i)
      x.local()[i] = static_cast<double>(x.global(i) + 1);

    double partial = 0;
    for (const double value : x.local()) partial += value * value;
    world.work(2.0 * static_cast<double>(x.local().size()));

    const double total = bsp::all_reduce(world, partial, std::plus{}, "sum");
    world.log_once("the squares of 1 to ", n, " add up to ", static_cast<long>(total));
  });
}
