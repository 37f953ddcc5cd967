#pragma once

#include "md/dynamics.hpp"
#include "md/neighbour_list.hpp"

namespace apps::md {

/// Dynamics on the host. Each pair is computed once, and the forces on ghosts go back to their
/// owners.
class CpuDynamics final : public Dynamics {
 public:
  CpuDynamics(bsp::World& world, const Lattice& lattice, double temperature);

  [[nodiscard]] const Atoms& atoms() const { return atoms_; }
  [[nodiscard]] const bsp::Property<Vector>& velocities() const { return velocities_; }

 private:
  void relist_and_update_forces() override;
  void fill_ghosts_and_update_forces() override;
  [[nodiscard]] LongestMoves kick_and_drift() override;
  void kick() override;
  [[nodiscard]] Energies energy_sums() override;
  void add_atoms(bsp::Checkpoint& checkpoint, std::string_view name) override {
    checkpoint.add(name, atoms_);
  }

  void update_forces();

  Atoms atoms_;
  bsp::Property<Vector> velocities_;
  bsp::Property<Vector> forces_;
  NeighbourList pairs_;
  std::vector<Vector> listed_positions_;
};

}  // namespace apps::md
