#include <bsp/runtime/array.hpp>

#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

class CpuStepper final : public Stepper {
 public:
  CpuStepper(bsp::World& world, const Tile& tile)
      : world_(world), tile_(tile), now_(world, tile.size()), next_(world, tile.size()) {
    tile.fill_with_wave(now_.span());
  }

  void step() override {
    for (const auto& [rank, count, first, stride, its_first, its_stride] : tile_.edges()) {
      const auto edge = now_.span().subspan(first, ((count - 1) * stride) + 1);
      if (stride == 1) {
        now_.put(rank, its_first, edge);
      } else {
        now_.put_strided(rank, its_first, its_stride, edge, stride);
      }
    }
    world_.sync("halo");

    const std::size_t width = tile_.columns() + 2;
    for (std::size_t row = 1; row <= tile_.rows(); ++row) {
      const double* above = now_.data() + tile_.at(row - 1, 0);
      const double* here = above + width;
      const double* below = here + width;
      double* next = next_.data() + tile_.at(row, 0);
      for (std::size_t i = 1; i + 1 < width; ++i) {
        next[i] = ((1 - (4 * diffusion_number)) * here[i]) +
                  (diffusion_number * (above[i] + below[i] + here[i - 1] + here[i + 1]));
      }
    }
    const auto points = static_cast<double>(tile_.rows() * tile_.columns());
    world_.work(flops_per_point * points, bytes_per_point * points);
    std::swap(now_, next_);
  }

  [[nodiscard]] std::span<const double> values() const override { return now_.span(); }

 private:
  bsp::World& world_;
  const Tile& tile_;
  bsp::Array<double> now_;
  bsp::Array<double> next_;
};

}  // namespace

std::unique_ptr<Stepper> make_cpu_stepper(bsp::World& world, const Tile& tile) {
  return std::make_unique<CpuStepper>(world, tile);
}

}  // namespace apps::heat
