#include "md/dynamics.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bsp/collectives/reduce.hpp>

#include "md/forces.hpp"

namespace apps::md {
namespace {

/// The two largest squared distances that atoms have moved.
struct LongestMoves {
  double first = 0;
  double second = 0;

  void add(double move) {
    if (move <= second) return;
    if (std::isnan(move)) move = HUGE_VAL;
    second = std::min(first, move);
    first = std::max(first, move);
  }
};

LongestMoves longest_of(LongestMoves one, const LongestMoves& other) {
  one.add(other.first);
  one.add(other.second);
  return one;
}

}  // namespace

Dynamics::Dynamics(bsp::World& world, const Lattice& lattice, double temperature)
    : world_(world),
      lattice_(lattice),
      initial_temperature_(temperature),
      atoms_(world, lattice.domain(), "plan ghosts"),
      velocities_(atoms_, "velocity"),
      forces_(atoms_, bsp::recomputed),
      pairs_(atoms_) {
  lattice.place(atoms_);
  lattice.heat(world, atoms_, velocities_, temperature);
  list_pairs();
  update_forces();
}

void Dynamics::add_state(bsp::Checkpoint& checkpoint) {
  checkpoint.require("size", lattice_.cells);
  checkpoint.require("temperature", initial_temperature_);
  checkpoint.add("atoms", atoms_);
}

void Dynamics::after_restore() {
  list_pairs();
  update_forces();
}

void Dynamics::list_pairs() {
  constexpr double flops_per_distance = 8;
  const auto distances = static_cast<double>(pairs_.rebuild(world_, atoms_));
  world_.work(flops_per_distance * distances,
              static_cast<double>(pairs_.pair_count() * sizeof(std::uint32_t)));
  listed_positions_.assign(atoms_.positions().owned().begin(), atoms_.positions().owned().end());
}

void Dynamics::update_forces() {
  {
    const bsp::Region region = world_.region("forces");
    compute_forces(pairs_, atoms_.size(), atoms_.positions().all(), forces_.all());
    const std::size_t bytes =
        (pairs_.pair_count() * sizeof(std::uint32_t)) + (3 * forces_.all().size_bytes());
    world_.work(flops_per_pair * static_cast<double>(pairs_.pair_count()),
                static_cast<double>(bytes));
  }
  atoms_.reduce_ghosts(forces_, {}, "forces");
}

void Dynamics::kick() {
  const std::span<Vector> velocities = velocities_.owned();
  const std::span<const Vector> forces = forces_.owned();
  for (std::size_t i = 0; i < velocities.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      velocities[i][axis] += time_step / 2 * forces[i][axis];
  }
  world_.work(6 * static_cast<double>(velocities.size()),
              3 * static_cast<double>(velocities.size_bytes()));
}

double Dynamics::kick_and_drift() {
  kick();
  const std::span<Vector> positions = atoms_.positions().owned();
  const std::span<const Vector> velocities = velocities_.owned();
  LongestMoves moves;
  for (std::size_t i = 0; i < positions.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      positions[i][axis] += time_step * velocities[i][axis];
    moves.add(squared_distance(positions[i], listed_positions_[i]));
  }
  world_.work(14 * static_cast<double>(positions.size()),
              4 * static_cast<double>(positions.size_bytes()));
  moves = bsp::all_reduce(world_, moves, longest_of, "moves");
  return std::sqrt(moves.first) + std::sqrt(moves.second);
}

void Dynamics::step() {
  const double approach = kick_and_drift();
  // Atoms that come a whole diameter closer in a step pass through each other.
  if (approach > skin + 1) {
    throw Refusal(
        fmt::format("at --temperature {} the atoms are too fast for the time step of {}; up to "
                    "about 100 is stable",
                    initial_temperature_, time_step));
  }
  if (approach > skin) {
    list_pairs();
  } else {
    atoms_.fill_ghosts(atoms_.positions(), "positions");
  }
  update_forces();
  kick();
}

Energies Dynamics::energies() const {
  std::array<double, 2> sums{potential_energy(pairs_, atoms_.size(), atoms_.positions().all()), 0};
  for (const Vector& velocity : velocities_.owned()) sums[1] += squared_distance(velocity, {}) / 2;
  bsp::all_reduce(world_, sums, std::plus<>(), "energy");
  const auto count = static_cast<double>(lattice_.atom_count());
  return {sums[0] / count, sums[1] / count};
}

}  // namespace apps::md
