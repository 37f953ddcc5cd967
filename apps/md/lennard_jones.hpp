#pragma once

#include <array>

#include <bsp/particles/particles.hpp>

// The parameters of LAMMPS's benchmark in.lj, in reduced units: an atom's mass, and the depth and
// the zero of the potential, are all 1.

namespace apps::md {

inline constexpr double density = 0.8442;
inline constexpr double cutoff = 2.5;
/// The neighbour lists reach this much further, so that they last several steps.
inline constexpr double skin = 0.3;
inline constexpr double time_step = 0.005;
inline constexpr double benchmark_temperature = 1.44;

using Vector = std::array<double, 3>;
using Atoms = bsp::Particles<3>;

[[nodiscard]] inline double squared_distance(const Vector& a, const Vector& b) {
  const Vector d{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return (d[0] * d[0]) + (d[1] * d[1]) + (d[2] * d[2]);
}

}  // namespace apps::md
