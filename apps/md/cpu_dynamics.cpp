#include "md/cpu_dynamics.hpp"

#include "md/forces.hpp"

namespace apps::md {

CpuDynamics::CpuDynamics(bsp::World& world, const Lattice& lattice, double temperature)
    : Dynamics(world, lattice, temperature),
      atoms_(world, lattice.domain(), "plan ghosts"),
      velocities_(atoms_, "velocity"),
      forces_(atoms_, bsp::recomputed),
      pairs_(atoms_) {
  lattice.place(atoms_);
  lattice.heat(world, atoms_, velocities_, temperature);
  relist_and_update_forces();
}

void CpuDynamics::relist_and_update_forces() {
  const auto distances = static_cast<double>(pairs_.rebuild(world(), atoms_));
  world().work(flops_per_distance * distances,
               static_cast<double>(pairs_.pair_count() * sizeof(std::uint32_t)));
  listed_positions_.assign(atoms_.positions().owned().begin(), atoms_.positions().owned().end());
  update_forces();
}

void CpuDynamics::fill_ghosts_and_update_forces() {
  atoms_.fill_ghosts(atoms_.positions(), "positions");
  update_forces();
}

void CpuDynamics::update_forces() {
  {
    const bsp::Region region = world().region("forces");
    compute_forces(pairs_, atoms_.size(), atoms_.positions().all(), forces_.all());
    const std::size_t bytes =
        (pairs_.pair_count() * sizeof(std::uint32_t)) + (3 * forces_.all().size_bytes());
    world().work(flops_per_pair * static_cast<double>(pairs_.pair_count()),
                 static_cast<double>(bytes));
  }
  atoms_.reduce_ghosts(forces_, {}, "forces");
}

void CpuDynamics::kick() {
  const std::span<Vector> velocities = velocities_.owned();
  const std::span<const Vector> forces = forces_.owned();
  for (std::size_t i = 0; i < velocities.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      velocities[i][axis] += time_step / 2 * forces[i][axis];
  }
  world().work(6 * static_cast<double>(velocities.size()),
               3 * static_cast<double>(velocities.size_bytes()));
}

LongestMoves CpuDynamics::kick_and_drift() {
  kick();
  const std::span<Vector> positions = atoms_.positions().owned();
  const std::span<const Vector> velocities = velocities_.owned();
  LongestMoves moves;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      positions[i][axis] += time_step * velocities[i][axis];
    moves.add(squared_distance(positions[i], listed_positions_[i]));
  }
  world().work(14 * static_cast<double>(positions.size()),
               4 * static_cast<double>(positions.size_bytes()));
  return moves;
}

Energies CpuDynamics::energy_sums() {
  Energies sums{potential_energy(pairs_, atoms_.size(), atoms_.positions().all()), 0};
  for (const Vector& velocity : velocities_.owned())
    sums.kinetic += squared_distance(velocity, {}) / 2;
  return sums;
}

}  // namespace apps::md
