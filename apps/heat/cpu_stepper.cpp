#include <bsp/runtime/array.hpp>

#include "heat/stencil.hpp"
#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

class CpuStepper final : public Stepper {
 public:
  CpuStepper(bsp::World& world, const Tile& tile)
      : near_(world.neighbourhood(tile.neighbours(), "plan halo")),
        tile_(tile),
        now_(near_, tile.size()),
        next_(near_, tile.size()) {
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
    bsp::Pending<void> ghosts = near_.start_sync("halo");
    declare(diffuse_interior(tile_, now_.span(), next_.span(), [&] { ghosts.test(); }));
    ghosts.wait();
    declare(diffuse_rim(tile_, now_.span(), next_.span()));
    std::swap(now_, next_);
  }

  [[nodiscard]] std::span<const double> values() const override { return now_.span(); }

 private:
  void declare(std::size_t points) {
    near_.work(flops_per_point * static_cast<double>(points),
               bytes_per_point * static_cast<double>(points));
  }

  bsp::World near_;
  const Tile& tile_;
  bsp::Array<double> now_;
  bsp::Array<double> next_;
};

}  // namespace

std::unique_ptr<Stepper> make_cpu_stepper(bsp::World& world, const Tile& tile) {
  return std::make_unique<CpuStepper>(world, tile);
}

}  // namespace apps::heat
