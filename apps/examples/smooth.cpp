#include <string>
#include <vector>

#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const auto n = static_cast<std::size_t>(argc > 1 ? std::stod(argv[1]) : 1000);
  env.spawn([n](bsp::World& world) {
    // This rank has m of the n points on a ring, between copies of its neighbours' ends.
    const std::size_t m = bsp::Distribution::block(n, world.size()).local_size(world.rank());
    if (m == 0) world.abort("there are more ranks than points");
    std::vector<double> u(m + 2), next(m + 2);
    bsp::Var<double> left(world), right(world);
    if (world.rank() == 0) u[1] = 1;

    for (int step = 0; step < 100; ++step) {
      left.put(world.next_rank(), u[m]);
      right.put(world.prev_rank(), u[1]);
      world.sync("halo");
      u.front() = left.value();
      u.back() = right.value();
      for (std::size_t i = 1; i <= m; ++i) next[i] = (u[i - 1] + u[i] + u[i + 1]) / 3;
      world.work(3 * double(m), 16 * double(m));
      std::swap(u, next);
    }
    const double peak = *std::max_element(u.begin() + 1, u.end() - 1);
    world.log_once("peak ", bsp::all_reduce(world, peak, std::ranges::max, "peak"));
  });
}
