#include <cmath>
#include <functional>
#include <numbers>

#include <bsp/bsp.hpp>
#include <bsp/gpu/gpu.hpp>

#include "arguments.hpp"

// Jacobi's iteration for Laplace's equation in single precision on a GPU, by strips of rows. The
// left and right edges are fixed and the rows wrap around: the work of the MPI solver in
// NVIDIA/multi-gpu-programming-models.
// Usage: validation-jacobi [--n POINTS_A_SIDE] [--iterations K]

namespace {

namespace gpu = bsp::gpu;

/// A rank's rows, between two ghost rows.
struct Strip {
  std::size_t width;
  std::size_t first_row;
  std::size_t rows;

  [[nodiscard]] static Strip of(std::size_t side, int rank, int ranks) {
    const auto start = [&](int at) { return 1 + ((side - 2) * at / ranks); };
    return {side, start(rank), start(rank + 1) - start(rank)};
  }
  [[nodiscard]] std::size_t size() const { return width * (rows + 2); }
  [[nodiscard]] std::size_t inner(std::size_t x, std::size_t y) const {
    return ((y + 1) * width) + x + 1;
  }
};

void set_edges(gpu::Device& device, Strip strip, gpu::Array<float>& values) {
  device.launch({.name = "edges", .bytes = 4.0 * static_cast<double>(strip.size())},
                {strip.width, strip.rows + 2}, gpu::overwrite(values),
                [strip] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<float> to) {
                  const float height = static_cast<float>(strip.first_row + y - 1) /
                                       static_cast<float>(strip.width - 1);
                  const bool is_edge = x == 0 || x == strip.width - 1;
                  to[(y * strip.width) + x] =
                      is_edge ? std::sin(2 * std::numbers::pi_v<float> * height) : 0;
                });
}

/// Returns the sum of the squared changes. One array is read and one written, with four flops for
/// the mean and three for the norm.
float sweep(gpu::Device& device, Strip strip, const gpu::Array<float>& old_values,
            gpu::Array<float>& new_values) {
  const auto points = static_cast<double>((strip.width - 2) * strip.rows);
  return device.reduce(
      {.name = "sweep", .flops = 7 * points, .bytes = 2 * sizeof(float) * points},
      {strip.width - 2, strip.rows}, 0.0F, std::plus<>{}, gpu::read(old_values),
      gpu::update(new_values),
      [strip] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<const float> from,
                         gpu::View<float> to) {
        const std::size_t at = strip.inner(x, y);
        const float mean =
            0.25F * (from[at - 1] + from[at + 1] + from[at - strip.width] + from[at + strip.width]);
        to[at] = mean;
        return (mean - from[at]) * (mean - from[at]);
      });
}

void solve(bsp::World& world, std::size_t side, int iterations) {
  gpu::Device device(world, {.backend = bsp::Backend::emulated});
  const Strip strip = Strip::of(side, world.rank(), world.size());
  const Strip above = Strip::of(side, world.prev_rank(), world.size());
  gpu::Array<float> even(device, strip.size());
  gpu::Array<float> odd(device, strip.size());
  set_edges(device, strip, even);
  set_edges(device, strip, odd);
  world.sync("edges");

  const bsp::Phase solving = world.phase("solve");
  float norm = 0;
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const gpu::Array<float>& from = iteration % 2 == 0 ? even : odd;
    gpu::Array<float>& to = iteration % 2 == 0 ? odd : even;
    const float own = sweep(device, strip, from, to);
    to.put(world.prev_rank(), (above.rows + 1) * side, to.slice(side, side));
    to.put(world.next_rank(), 0, to.slice(strip.rows * side, side));
    norm = std::sqrt(bsp::all_reduce(world, own, std::plus<>{}, "norm"));
  }
  if (world.rank() == 0) world.log("norm of the last change ", norm);
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv);
  bsp::Environment environment;
  environment.spawn([&](bsp::World& world) {
    const int side = arguments.get("--n", 256);
    if (side < world.size() + 2) throw std::invalid_argument("--n must leave each rank a row");
    solve(world, side, arguments.get("--iterations", 4));
  });
}
