// Each of 1,000 values becomes, ten times over, the mean of itself and a distant one.
#include <numeric>
#include <vector>

#include <bsp/bsp.hpp>

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    constexpr std::size_t n = 1000;
    const auto distribution = bsp::Distribution::block(n, world.size());
    std::vector<double> owned;
    std::vector<std::size_t> needed;
    for (std::size_t j = 0; j < distribution.local_size(world.rank()); ++j) {
      const std::size_t i = distribution.global(world.rank(), j);
      owned.push_back(static_cast<double>(i));
      needed.push_back(((7 * i) + 3) % n);
    }

    bsp::Halo halo(world, distribution, needed);
    std::vector<double> ghosts(needed.size()), halves(owned.size());
    for (int step = 0; step < 10; ++step) {
      bsp::Pending<void> exchange = halo.start(owned, ghosts, "halo");
      for (std::size_t j = 0; j < owned.size(); ++j) halves[j] = owned[j] / 2;
      exchange.wait();
      for (std::size_t j = 0; j < owned.size(); ++j) owned[j] = halves[j] + (ghosts[j] / 2);
    }

    const double local_sum = std::accumulate(owned.begin(), owned.end(), 0.0);
    world.log_once("sum ", bsp::all_reduce(world, local_sum, std::plus<>()));
  });
}
