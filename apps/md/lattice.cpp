#include "md/lattice.hpp"

#include <cmath>

#include <bsp/collectives/reduce.hpp>
#include <bsp/grid/box.hpp>

#include "common/hash.hpp"

namespace apps::md {
namespace {

double cell_side() {
  return std::cbrt(4 / density);
}

/// Uniform, as LAMMPS's default. Whole numbers add up to the same sum in any order.
std::int64_t raw_velocity(std::int64_t id, std::size_t axis) {
  return static_cast<std::int64_t>(splitmix64((3 * id) + axis) >> 50) - (1 << 13);
}

}  // namespace

bsp::Domain<3> Lattice::domain() const {
  return {.high = static_cast<double>(cells) * cell_side(),
          .periodic = true,
          .ghost_width = cutoff + skin};
}

void Lattice::place(Atoms& atoms) const {
  constexpr std::array<Vector, 4> basis{{{0, 0, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}, {0.5, 0.5, 0}}};
  const double side = cell_side();
  const Vector low = atoms.low();
  const Vector high = atoms.high();
  bsp::Box<3> near;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    near.first[axis] = std::max<bsp::Index>(static_cast<bsp::Index>(low[axis] / side) - 1, 0);
    near.end[axis] = std::min<bsp::Index>(static_cast<bsp::Index>(high[axis] / side) + 2, cells);
  }
  near.for_each([&](bsp::Index i, bsp::Index j, bsp::Index k) {
    const bsp::Point<3> cell{i, j, k};
    for (std::int64_t id = 4 * ((((i * cells) + j) * cells) + k); const Vector& offset : basis) {
      Vector position{};
      bool is_own = true;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        position[axis] = (static_cast<double>(cell[axis]) + offset[axis]) * side;
        is_own = is_own && position[axis] >= low[axis] && position[axis] < high[axis];
      }
      if (is_own) atoms.add(id, position);
      ++id;
    }
  });
}

void Lattice::heat(bsp::World& world, const Atoms& atoms, const bsp::Property<Vector>& velocities,
                   double temperature) const {
  // The sum along each axis, and then that of all squares.
  std::array<std::int64_t, 4> sums{};
  for (const std::int64_t id : atoms.ids().owned()) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::int64_t raw = raw_velocity(id, axis);
      sums[axis] += raw;
      sums[3] += raw * raw;
    }
  }
  bsp::all_reduce(world, sums, std::plus<>(), "velocities");

  const auto count = static_cast<double>(atom_count());
  Vector mean{};
  for (std::size_t axis = 0; axis < 3; ++axis) mean[axis] = static_cast<double>(sums[axis]) / count;
  const double squares = static_cast<double>(sums[3]) - (count * squared_distance(mean, {}));
  // The fixed momentum takes three degrees of freedom.
  const double scale = std::sqrt(temperature * ((3 * count) - 3) / squares);
  for (std::size_t i = 0; i < atoms.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      velocities[i][axis] =
          scale * (static_cast<double>(raw_velocity(atoms.ids()[i], axis)) - mean[axis]);
    }
  }
}

}  // namespace apps::md
