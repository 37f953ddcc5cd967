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

inline constexpr double squared_list_range = (cutoff + skin) * (cutoff + skin);
inline constexpr double flops_per_distance = 8;
inline constexpr double flops_per_pair = 24;

/// The potential is 4 (r^-12 - r^-6) up to the cut-off, and 0 beyond it. It is not shifted.
[[nodiscard]] constexpr double pair_energy(double squared) {
  const double inverse_6 = 1 / (squared * squared * squared);
  return squared < cutoff * cutoff ? 4 * inverse_6 * (inverse_6 - 1) : 0;
}

/// The force of a pair divided by its distance, for one pair or for several lanes.
template <class Real>
[[nodiscard]] constexpr Real force_over_distance(Real squared) {
  // A quarter of the listed pairs lie beyond the cut-off, in no order, so a branch would cost more.
  const Real inverse_2 = squared < cutoff * cutoff ? 1 / squared : Real{};
  const Real inverse_6 = inverse_2 * inverse_2 * inverse_2;
  return inverse_6 * inverse_2 * ((48 * inverse_6) - 24);
}

[[nodiscard]] constexpr double squared_distance(const Vector& a, const Vector& b) {
  const Vector d{a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return (d[0] * d[0]) + (d[1] * d[1]) + (d[2] * d[2]);
}

}  // namespace apps::md
