#pragma once

#include <cstdint>

#include "common/processor.hpp"
#include "heat/stepper.hpp"
#include "stepping/time_loop.hpp"

namespace apps::heat {

/// Solves the heat equation on the unit square or cube, with the boundary held at 0, by explicit
/// time steps on n inner points along each axis. It starts from a Wave.
template <std::size_t D>
class Diffusion final : public Resumable {
 public:
  Diffusion(bsp::World& world, std::size_t n, Processor processor = Processor::cpu)
      : spacing_(1 / static_cast<double>(n + 1)),
        grid_(world, n, {}, "plan halo"),
        wave_(n, grid_.owned()) {
    if (processor == Processor::gpu) {
      stepper_ = make_gpu_stepper(world, grid_, wave_);
    } else {
      stepper_ = std::make_unique<CpuStepper<D>>(world, grid_, wave_);
    }
  }

  /// Cost: one step among neighbours, with h the surface of a block.
  void step() override { stepper_->step(); }
  void add_state(bsp::Checkpoint& checkpoint) override {
    stepper_->add_to(checkpoint, "temperature");
  }

  [[nodiscard]] double time_after(std::int64_t steps) const {
    return static_cast<double>(steps) * (diffusion_number<D> * spacing_ * spacing_);
  }
  /// The amplitude of the exact solution.
  [[nodiscard]] double amplitude_after(std::int64_t steps) const {
    return std::exp(-Wave<D>::decay_rate * time_after(steps));
  }
  /// The largest difference, over this rank's points, from the Wave times `amplitude`.
  [[nodiscard]] double deviation_from(double amplitude) const {
    return wave_.deviation(stepper_->values(), amplitude);
  }

 private:
  double spacing_;
  bsp::Grid<D> grid_;
  Wave<D> wave_;
  std::unique_ptr<Stepper<D>> stepper_;
};

}  // namespace apps::heat
