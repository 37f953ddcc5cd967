#include "md/dynamics.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bsp/collectives/reduce.hpp>

namespace apps::md {

void Dynamics::add_state(bsp::Checkpoint& checkpoint) {
  checkpoint.require("size", lattice_.cells);
  checkpoint.require("temperature", initial_temperature_);
  add_atoms(checkpoint, "atoms");
}

void Dynamics::step() {
  const LongestMoves moves = bsp::all_reduce(world_, kick_and_drift(), LongestOf(), "moves");
  // By so much can any two atoms have come closer since the pairs were listed.
  const double approach = std::sqrt(moves.first) + std::sqrt(moves.second);
  // Atoms that come a whole diameter closer in a step pass through each other.
  if (approach > skin + 1) {
    throw Refusal(
        fmt::format("at --temperature {} the atoms are too fast for the time step of {}; up to "
                    "about 100 is stable",
                    initial_temperature_, time_step));
  }
  if (approach > skin) {
    relist_and_update_forces();
  } else {
    fill_ghosts_and_update_forces();
  }
  kick();
}

Energies Dynamics::energies() {
  const auto [potential, kinetic] = energy_sums();
  std::array sums{potential, kinetic};
  bsp::all_reduce(world_, sums, std::plus<>(), "energy");
  const auto count = static_cast<double>(lattice_.atom_count());
  return {sums[0] / count, sums[1] / count};
}

}  // namespace apps::md
