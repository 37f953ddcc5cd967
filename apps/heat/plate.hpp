#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "common/processor.hpp"
#include "heat/stepper.hpp"

namespace apps::heat {

/// The heat equation on the unit square with its edge held at 0, by explicit steps on n x n inner
/// points.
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
    return static_cast<double>(steps_) * (courant * tile_.spacing() * tile_.spacing());
  }

  /// Of this rank's points, how far the worst is from sin(pi x) sin(2 pi y) times `amplitude`.
  [[nodiscard]] double deviation_from(double amplitude) const {
    return tile_.deviation_from_wave(stepper_->values(), amplitude);
  }

  /// The amplitude by now of the differential equation's solution.
  [[nodiscard]] double analytic_amplitude() const {
    return std::exp(-5 * std::numbers::pi * std::numbers::pi * time());
  }

 private:
  Tile tile_;
  std::unique_ptr<Stepper> stepper_;
  std::int64_t steps_ = 0;
};

}  // namespace apps::heat
