#include <cmath>

#include "md/cpu_dynamics.hpp"
#include "support/parallel.hpp"

namespace {

namespace md = apps::md;
using bsp::World;
using MolecularDynamics = test::Parallel;

/// A property's values of all ranks, in order of id.
std::vector<md::Vector> by_id(World& world, const md::CpuDynamics& dynamics,
                              const bsp::Property<md::Vector>& property) {
  const auto ids = bsp::all_gather(world, dynamics.atoms().ids().owned()).to_vector();
  const auto values = bsp::all_gather(world, property.owned()).to_vector();
  std::vector<md::Vector> sorted(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) sorted.at(ids[i]) = values[i];
  return sorted;
}

/// Tries every pair in every image.
double potential_per_atom(const std::vector<md::Vector>& positions, double side) {
  double energy = 0;
  bsp::Box<3>{{-2, -2, -2}, {3, 3, 3}}.for_each([&](auto... turns) {
    const md::Vector shift{side * static_cast<double>(turns)...};
    for (const md::Vector& one : positions) {
      for (const md::Vector& other : positions) {
        const double squared = md::squared_distance(
            one, {other[0] + shift[0], other[1] + shift[1], other[2] + shift[2]});
        if (squared > 0 && squared < 2.5 * 2.5)
          energy += 2 * (std::pow(squared, -6) - std::pow(squared, -3));
      }
    }
  });
  return energy / static_cast<double>(positions.size());
}

TEST_ON_RANKS(MolecularDynamics, ColdLatticeHasThePublishedEnergyInABoxOfAnySize) {
  on_all_ranks([](World& world) {
    for (const int cells : {1, 2, 5}) {
      md::CpuDynamics dynamics(world, {cells}, 0);
      for (int step = 0; step < 3; ++step) dynamics.step();
      const md::Energies energies = dynamics.energies();
      EXPECT_NEAR(energies.potential, -6.7733681, 5e-8) << cells;
      EXPECT_NEAR(energies.kinetic, 0, 1e-20) << cells;
    }
  });
}

TEST_ON_RANKS(MolecularDynamics, StartsWithTheSameVelocitiesOnAnyRanks) {
  on_all_ranks([](World& world) {
    World alone = world.split(world.rank());
    md::CpuDynamics shared(world, {3}, 1.44);
    const md::CpuDynamics whole(alone, {3}, 1.44);
    const std::vector<md::Vector> velocities = by_id(world, shared, shared.velocities());
    EXPECT_EQ(velocities, by_id(alone, whole, whole.velocities()));
    EXPECT_NEAR(shared.energies().kinetic, 1.5 * 1.44 * 107 / 108, 1e-13);
    double momentum = 0;
    for (const md::Vector& velocity : velocities) momentum += velocity[2];
    EXPECT_NEAR(momentum, 0, 1e-12);
  });
}

TEST_ON_RANKS(MolecularDynamics, MissesNoPairAndKeepsItsEnergy) {
  on_all_ranks([](World& world) {
    const md::Lattice lattice{3};
    md::CpuDynamics dynamics(world, lattice, 5);
    const md::Energies first = dynamics.energies();
    for (int step = 1; step <= 40; ++step) {
      dynamics.step();
      if (step < 34) continue;
      const md::Energies now = dynamics.energies();
      const auto positions = by_id(world, dynamics, dynamics.atoms().positions());
      if (world.rank() != 0) continue;
      EXPECT_NEAR(now.potential, potential_per_atom(positions, lattice.domain().high[0]), 1e-11);
      EXPECT_GT(now.potential, first.potential + 1);
      // The cut potential jumps by 0.016 for each pair that crosses the cut-off.
      EXPECT_NEAR(now.potential + now.kinetic, first.potential + first.kinetic, 0.03);
    }
  });
}

}  // namespace
