#include <bsp/gpu/gpu.hpp>

#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

namespace gpu = bsp::gpu;

/// Consecutive threads work along a row. The ghost layer makes a test for the boundary unnecessary.
void diffuse(gpu::Device& device, const Tile& tile, const gpu::Array<double>& now,
             gpu::Array<double>& next) {
  const auto points = static_cast<double>(tile.rows() * tile.columns());
  const std::size_t width = tile.columns() + 2;
  device.launch(
      {.name = "diffuse", .flops = flops_per_point * points, .bytes = bytes_per_point * points},
      {tile.columns(), tile.rows()}, gpu::read(now), gpu::update(next),
      [width] BSP_KERNEL(std::size_t x, std::size_t y, gpu::View<const double> u,
                         gpu::View<double> v) {
        const std::size_t i = ((y + 1) * width) + x + 1;
        v[i] = ((1 - (4 * diffusion_number)) * u[i]) +
               (diffusion_number * (u[i - width] + u[i + width] + u[i - 1] + u[i + 1]));
      });
}

class GpuStepper final : public Stepper {
 public:
  GpuStepper(bsp::World& world, const Tile& tile)
      : near_(world.neighbourhood(tile.neighbours(), "plan halo")),
        tile_(tile),
        device_(near_),
        now_(device_, tile.size()),
        next_(device_, tile.size()) {
    tile.fill_with_wave(now_.host_update());
  }

  void step() override {
    for (const auto& [rank, count, first, stride, its_first, its_stride] : tile_.edges())
      now_.put_strided(rank, its_first, its_stride, now_.slice(first, count, stride));
    near_.sync("halo");
    diffuse(device_, tile_, now_, next_);
    std::swap(now_, next_);
  }

  [[nodiscard]] std::span<const double> values() const override { return now_.host_read(); }

 private:
  bsp::World near_;
  const Tile& tile_;
  gpu::Device device_;
  gpu::Array<double> now_;
  gpu::Array<double> next_;
};

}  // namespace

std::unique_ptr<Stepper> make_gpu_stepper(bsp::World& world, const Tile& tile) {
  return std::make_unique<GpuStepper>(world, tile);
}

}  // namespace apps::heat
