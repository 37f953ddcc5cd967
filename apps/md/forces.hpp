#pragma once

#include "md/neighbour_list.hpp"

namespace apps::md {

/// Sets the forces of the listed pairs on the first `owned_count` atoms and on the ghosts.
void compute_forces(const NeighbourList& pairs, std::size_t owned_count,
                    std::span<const Vector> positions, std::span<Vector> forces);

/// The potential energy of the listed pairs.
[[nodiscard]] double potential_energy(const NeighbourList& pairs, std::size_t owned_count,
                                      std::span<const Vector> positions);

}  // namespace apps::md
