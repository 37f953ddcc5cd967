#pragma once

#include <algorithm>
#include <cmath>

#include "md/lattice.hpp"
#include "stepping/time_loop.hpp"

namespace apps::md {

/// Per atom.
struct Energies {
  double potential;
  double kinetic;
};

/// The two largest squared distances that atoms have moved.
struct LongestMoves {
  double first = 0;
  double second = 0;

  constexpr void add(double move) {
    if (move <= second) return;
    // That is NaN.
    if (!(move > second)) move = HUGE_VAL;
    second = std::min(first, move);
    first = std::max(first, move);
  }
};

struct LongestOf {
  constexpr LongestMoves operator()(LongestMoves one, const LongestMoves& other) const {
    one.add(other.first);
    one.add(other.second);
    return one;
  }
};

/// Moves Lennard-Jones atoms by velocity Verlet steps, at constant volume and energy. The pairs are
/// listed anew before any can have been missed, so the result depends on p, on the processor, and
/// on where a run was resumed, only through rounding. The World must outlive it, and all calls are
/// collective. A subclass holds the atoms.
class Dynamics : public Resumable {
 public:
  /// Throws Refusal if the atoms are too fast for the time step.
  /// Cost: an all-reduce, and two steps among neighbours, or one on a GPU. About every ninth step,
  /// a superstep more.
  void step() final;
  void add_state(bsp::Checkpoint& checkpoint) final;
  void after_restore() final { relist_and_update_forces(); }

  [[nodiscard]] Energies energies();

 protected:
  Dynamics(bsp::World& world, const Lattice& lattice, double temperature)
      : world_(world), lattice_(lattice), initial_temperature_(temperature) {}

  [[nodiscard]] bsp::World& world() const { return world_; }

 private:
  /// Moves the atoms to their owners, and lists the pairs anew.
  virtual void relist_and_update_forces() = 0;
  virtual void fill_ghosts_and_update_forces() = 0;
  /// Takes the first half of a step. Returns how far this rank's atoms are from where they were
  /// when the pairs were listed.
  [[nodiscard]] virtual LongestMoves kick_and_drift() = 0;
  virtual void kick() = 0;
  /// The sums over this rank's atoms.
  [[nodiscard]] virtual Energies energy_sums() = 0;
  virtual void add_atoms(bsp::Checkpoint& checkpoint, std::string_view name) = 0;

  bsp::World& world_;
  Lattice lattice_;
  double initial_temperature_;
};

}  // namespace apps::md
