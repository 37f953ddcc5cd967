#pragma once

#include <memory>
#include <span>

#include "heat/tile.hpp"

namespace apps::heat {

/// The time step divided by the squared grid spacing. The scheme is stable up to 1/4.
inline constexpr double diffusion_number = 0.2;
inline constexpr double flops_per_point = 6;
inline constexpr double bytes_per_point = 16;

/// Holds a tile's temperatures, initially `Tile::fill_with_wave`, and advances them in time. The
/// tile and the World must outlive it.
class Stepper {
 public:
  Stepper() = default;
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  virtual ~Stepper() = default;

  /// Collective: exchanges the ghost layers and takes one time step.
  virtual void step() = 0;
  [[nodiscard]] virtual std::span<const double> values() const = 0;
};

[[nodiscard]] std::unique_ptr<Stepper> make_cpu_stepper(bsp::World& world, const Tile& tile);
[[nodiscard]] std::unique_ptr<Stepper> make_gpu_stepper(bsp::World& world, const Tile& tile);

}  // namespace apps::heat
