#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "common/processor.hpp"
#include "heat/stepper.hpp"

namespace apps::heat {

/// Solves the heat equation on the unit square, with the boundary held at 0, by explicit time steps
/// on n x n interior points.
class Plate {
 public:
  /// Starts from sin(pi x) sin(2 pi y), which keeps its shape and decays.
  Plate(bsp::World& world, std::size_t n, Processor processor = Processor::cpu)
      : tile_(world, n),
        stepper_(processor == Processor::gpu ? make_gpu_stepper(world, tile_)
                                             : make_cpu_stepper(world, tile_)) {}
  Plate(const Plate&) = delete;
  Plate& operator=(const Plate&) = delete;
  ~Plate() = default;

  /// Collective. Cost: one superstep, h = the tile's perimeter.
  void step() {
    stepper_->step();
    ++steps_;
  }

  [[nodiscard]] double time() const {
    return static_cast<double>(steps_) * (diffusion_number * tile_.spacing() * tile_.spacing());
  }

  /// The largest difference, over this rank's points, from `amplitude` times sin(pi x) sin(2 pi y).
  [[nodiscard]] double deviation_from(double amplitude) const {
    return tile_.deviation_from_wave(stepper_->values(), amplitude);
  }

  /// The amplitude of the exact solution at the current time.
  [[nodiscard]] double analytic_amplitude() const {
    return std::exp(-5 * std::numbers::pi * std::numbers::pi * time());
  }

 private:
  Tile tile_;
  std::unique_ptr<Stepper> stepper_;
  std::int64_t steps_ = 0;
};

}  // namespace apps::heat
