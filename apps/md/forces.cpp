#include "md/forces.hpp"

#include <algorithm>

namespace apps::md {
namespace {

/// Two numbers in one register, which every 64-bit processor has.
using Lanes [[gnu::vector_size(16)]] = double;

/// The force on an atom from two others.
struct PairForces {
  Lanes x;
  Lanes y;
  Lanes z;
};

PairForces forces_from(const Vector& atom, const Vector& one, const Vector& other) {
  const Lanes x = atom[0] - Lanes{one[0], other[0]};
  const Lanes y = atom[1] - Lanes{one[1], other[1]};
  const Lanes z = atom[2] - Lanes{one[2], other[2]};
  const Lanes factor = force_over_distance((x * x) + (y * y) + (z * z));
  return {factor * x, factor * y, factor * z};
}

void subtract_lane(Vector& force, const PairForces& pair, int lane) {
  force[0] -= pair.x[lane];
  force[1] -= pair.y[lane];
  force[2] -= pair.z[lane];
}

}  // namespace

void compute_forces(const NeighbourList& pairs, std::size_t owned_count,
                    std::span<const Vector> positions, std::span<Vector> forces) {
  std::ranges::fill(forces, Vector{});
  for (std::size_t atom = 0; atom < owned_count; ++atom) {
    const Vector position = positions[atom];
    const std::span<const std::uint32_t> partners = pairs.of(atom);
    PairForces sum{};
    const auto add = [&](const PairForces& pair) {
      sum = {sum.x + pair.x, sum.y + pair.y, sum.z + pair.z};
    };
    for (std::size_t k = 1; k < partners.size(); k += 2) {
      const std::uint32_t one = partners[k - 1];
      const std::uint32_t other = partners[k];
      const PairForces pair = forces_from(position, positions[one], positions[other]);
      add(pair);
      subtract_lane(forces[one], pair, 0);
      subtract_lane(forces[other], pair, 1);
    }
    if (partners.size() % 2 == 1) {
      const Vector out_of_range{position[0] + (2 * cutoff), position[1], position[2]};
      const PairForces pair = forces_from(position, positions[partners.back()], out_of_range);
      add(pair);
      subtract_lane(forces[partners.back()], pair, 0);
    }
    forces[atom][0] += sum.x[0] + sum.x[1];
    forces[atom][1] += sum.y[0] + sum.y[1];
    forces[atom][2] += sum.z[0] + sum.z[1];
  }
}

double potential_energy(const NeighbourList& pairs, std::size_t owned_count,
                        std::span<const Vector> positions) {
  double energy = 0;
  for (std::size_t atom = 0; atom < owned_count; ++atom) {
    double of_atom = 0;
    for (const std::uint32_t other : pairs.of(atom))
      of_atom += pair_energy(squared_distance(positions[atom], positions[other]));
    energy += of_atom;
  }
  return energy;
}

}  // namespace apps::md
