#pragma once

#include <cstdint>

#include "md/lennard_jones.hpp"

namespace apps::md {

/// Beyond it, the sums that make the velocities the same on any p could overflow.
inline constexpr std::int64_t most_cells = 2000;

/// A periodic cube of cells^3 cells of a face-centred cubic lattice, with four atoms each.
struct Lattice {
  std::int64_t cells;

  [[nodiscard]] std::int64_t atom_count() const { return 4 * cells * cells * cells; }
  [[nodiscard]] bsp::Domain<3> domain() const;

  /// Adds this rank's atoms.
  void place(Atoms& atoms) const;
  /// Collective: gives the atoms random velocities with no total momentum, at exactly that
  /// temperature. They have the same bits on any number of ranks.
  void heat(bsp::World& world, const Atoms& atoms, const bsp::Property<Vector>& velocities,
            double temperature) const;
};

}  // namespace apps::md
