// Smooths a ring of values. Even ranks have a GPU, and ten times as many values as the others.
#include <numeric>
#include <vector>

#include <bsp/gpu/gpu.hpp>

namespace gpu = bsp::gpu;

constexpr int steps = 20;

BSP_KERNEL double smoothed(double left, double here, double right) {
  return (0.25 * (left + right)) + (0.5 * here);
}

// Elements 1 to n are a rank's own. Element 0 comes from the rank before it, and n + 1 from the
// next.
struct Part {
  std::size_t n;
  std::size_t previous_n;
  double first_value;
};

double smooth_on_gpu(bsp::World& world, const Part& part) {
  const std::size_t n = part.n;
  gpu::Device device(world);
  gpu::Array<double> u(device, n + 2);
  gpu::Array<double> v(device, n + 2);
  const std::span<double> own = u.host_overwrite(1, n);
  std::iota(own.begin(), own.end(), part.first_value);

  const auto points = static_cast<double>(n);
  for (int step = 0; step < steps; ++step) {
    u.put(world.next_rank(), 0, u.slice(n, 1));
    u.put(world.prev_rank(), part.previous_n + 1, u.slice(1, 1));
    world.sync("halo");
    device.launch({.name = "smooth", .flops = 4 * points, .bytes = 16 * points}, n, gpu::read(u),
                  gpu::overwrite(v, 1, n),
                  [] BSP_KERNEL(std::size_t i, gpu::View<const double> a, gpu::View<double> b) {
                    b[i] = smoothed(a[i], a[i + 1], a[i + 2]);
                  });
    std::swap(u, v);
  }
  return device.reduce(
      {.name = "squares", .flops = 2 * points, .bytes = 8 * points}, n, 0.0, std::plus<>{},
      gpu::read(u, 1, n),
      [] BSP_KERNEL(std::size_t i, gpu::View<const double> a) { return a[i] * a[i]; });
}

double smooth_on_cpu(bsp::World& world, const Part& part) {
  const std::size_t n = part.n;
  bsp::Array<double> u(world, n + 2);
  bsp::Array<double> v(world, n + 2);
  std::iota(u.begin() + 1, u.end() - 1, part.first_value);

  for (int step = 0; step < steps; ++step) {
    u.put(world.next_rank(), 0, u[n]);
    u.put(world.prev_rank(), part.previous_n + 1, u[1]);
    world.sync("halo");
    for (std::size_t i = 1; i <= n; ++i) v[i] = smoothed(u[i - 1], u[i], u[i + 1]);
    world.work(4 * static_cast<double>(n), 16 * static_cast<double>(n));
    std::swap(u, v);
  }
  return std::inner_product(u.begin() + 1, u.end() - 1, u.begin() + 1, 0.0);
}

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  env.spawn([](bsp::World& world) {
    std::vector<double> weights(world.size(), 1);
    for (int rank = 0; rank < world.size(); rank += 2) weights[rank] = 10;
    const auto ring = bsp::Distribution::weighted(100'000, weights);
    const Part part{ring.local_size(world.rank()), ring.local_size(world.prev_rank()),
                    static_cast<double>(ring.first(world.rank()))};

    const double own =
        world.rank() % 2 == 0 ? smooth_on_gpu(world, part) : smooth_on_cpu(world, part);
    world.log_once("sum of squares ", bsp::all_reduce(world, own, std::plus<>{}));
  });
}
