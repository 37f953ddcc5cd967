#pragma once

#include "md/lattice.hpp"
#include "md/neighbour_list.hpp"
#include "stepping/time_loop.hpp"

namespace apps::md {

/// Per atom.
struct Energies {
  double potential;
  double kinetic;
};

/// Moves Lennard-Jones atoms by velocity Verlet steps, at constant volume and energy. The pairs are
/// listed anew before any can have been missed, so the result depends on p, and on where a run was
/// resumed, only through rounding. The World must outlive it, and all calls are collective.
class Dynamics final : public Resumable {
 public:
  Dynamics(bsp::World& world, const Lattice& lattice, double temperature);

  /// Throws Refusal if the atoms are too fast for the time step.
  /// Cost: an all-reduce, and two steps among neighbours. About every ninth step, a superstep more.
  void step() override;
  void add_state(bsp::Checkpoint& checkpoint) override;
  void after_restore() override;

  [[nodiscard]] Energies energies() const;
  [[nodiscard]] const Atoms& atoms() const { return atoms_; }
  [[nodiscard]] const bsp::Property<Vector>& velocities() const { return velocities_; }

 private:
  void list_pairs();
  void update_forces();
  /// Takes the first half of a step. Returns by how much any two atoms can have come closer since
  /// the pairs were listed.
  [[nodiscard]] double kick_and_drift();
  void kick();

  bsp::World& world_;
  Lattice lattice_;
  double initial_temperature_;
  Atoms atoms_;
  bsp::Property<Vector> velocities_;
  bsp::Property<Vector> forces_;
  NeighbourList pairs_;
  std::vector<Vector> listed_positions_;
};

}  // namespace apps::md
