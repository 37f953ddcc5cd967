#include "md/gpu_dynamics.hpp"

#include "md/gpu_neighbour_list.hpp"

namespace apps::md {
namespace {

using Vectors = gpu::View<Vector>;
using ConstVectors = gpu::View<const Vector>;
using ListView = gpu::View<const std::uint32_t>;

struct AddForces {
  std::size_t first_atom;

  BSP_KERNEL void operator()(std::size_t item, ConstVectors positions, ListView counts,
                             ListView partners, Vectors forces) const {
    const std::size_t atom = first_atom + item;
    const Vector position = positions[atom];
    Vector force{};
    for (std::size_t k = 0; k < counts[atom]; ++k) {
      const Vector other = positions[partners[(k * counts.size()) + atom]];
      const double factor = force_over_distance(squared_distance(position, other));
      for (std::size_t axis = 0; axis < 3; ++axis)
        force[axis] += factor * (position[axis] - other[axis]);
    }
    forces[atom] = force;
  }
};

struct Kick {
  BSP_KERNEL void operator()(std::size_t atom, ConstVectors forces, Vectors velocities) const {
    for (std::size_t axis = 0; axis < 3; ++axis)
      velocities[atom][axis] += time_step / 2 * forces[atom][axis];
  }
};

struct KickAndDrift {
  BSP_KERNEL LongestMoves operator()(std::size_t atom, ConstVectors forces, ConstVectors listed,
                                     Vectors velocities, Vectors positions) const {
    Kick()(atom, forces, velocities);
    for (std::size_t axis = 0; axis < 3; ++axis)
      positions[atom][axis] += time_step * velocities[atom][axis];
    LongestMoves moves;
    moves.add(squared_distance(positions[atom], listed[atom]));
    return moves;
  }
};

struct CopyVector {
  BSP_KERNEL void operator()(std::size_t atom, ConstVectors from, Vectors to) const {
    to[atom] = from[atom];
  }
};

struct EnergiesOfAtom {
  BSP_KERNEL Energies operator()(std::size_t atom, ConstVectors positions, ListView counts,
                                 ListView partners, ConstVectors velocities) const {
    double potential = 0;
    for (std::size_t k = 0; k < counts[atom]; ++k) {
      const Vector other = positions[partners[(k * counts.size()) + atom]];
      potential += pair_energy(squared_distance(positions[atom], other));
    }
    // Each pair is listed with both its atoms.
    return {potential / 2, squared_distance(velocities[atom], {}) / 2};
  }
};

struct AddEnergies {
  BSP_KERNEL Energies operator()(const Energies& one, const Energies& other) const {
    return {one.potential + other.potential, one.kinetic + other.kinetic};
  }
};

class GpuDynamics final : public Dynamics {
 public:
  GpuDynamics(bsp::World& world, const Lattice& lattice, double temperature)
      : Dynamics(world, lattice, temperature),
        device_(world),
        atoms_(device_, world, lattice.domain(), "plan ghosts"),
        velocities_(atoms_, "velocity"),
        forces_(atoms_, bsp::recomputed),
        listed_positions_(gpu::Array<Vector>::local(device_, 0)),
        pairs_(device_, atoms_) {
    Atoms on_host(world, lattice.domain(), "plan ghosts");
    const bsp::Property<Vector> velocities(on_host, "velocity");
    lattice.place(on_host);
    lattice.heat(world, on_host, velocities, temperature);
    atoms_.add(on_host.size());
    std::ranges::copy(on_host.ids().owned(), atoms_.ids().host_overwrite().begin());
    std::ranges::copy(on_host.positions().owned(), atoms_.positions().host_overwrite().begin());
    std::ranges::copy(velocities.owned(), velocities_.host_overwrite().begin());
    relist_and_update_forces();
  }

 private:
  /// A kernel that moves so many Vectors for each owned atom.
  [[nodiscard]] gpu::Kernel for_each_atom(std::string_view name, double flops,
                                          double vectors) const {
    const auto count = static_cast<double>(atoms_.size());
    return {.name = name, .flops = flops * count, .bytes = vectors * sizeof(Vector) * count};
  }
  /// One that goes through so many pairs of so many atoms.
  [[nodiscard]] static gpu::Kernel for_pairs(std::string_view name, std::size_t atom_count,
                                             std::size_t pair_count) {
    return {.name = name,
            .flops = flops_per_pair * static_cast<double>(pair_count),
            .bytes = static_cast<double>((pair_count * sizeof(std::uint32_t)) +
                                         (2 * atom_count * sizeof(Vector)))};
  }

  void update_forces(std::string_view name, std::size_t first, std::size_t end,
                     std::size_t pair_count) {
    device_.launch(for_pairs(name, end - first, pair_count), end - first,
                   gpu::read(atoms_.positions()), gpu::read(pairs_.partner_counts),
                   gpu::read(pairs_.partners), gpu::update(forces_), AddForces{first});
  }
  void update_inner_forces() {
    update_forces("forces", 0, pairs_.inner_count, pairs_.inner_pair_count);
  }
  void update_border_forces() {
    update_forces("border forces", pairs_.inner_count, atoms_.size(),
                  pairs_.pair_count - pairs_.inner_pair_count);
  }

  void relist_and_update_forces() override {
    pairs_.rebuild(device_, atoms_);
    listed_positions_.resize(atoms_.size());
    device_.launch(for_each_atom("note positions", 0, 2), atoms_.size(),
                   gpu::read(atoms_.positions()), gpu::overwrite(listed_positions_), CopyVector{});
    update_inner_forces();
    update_border_forces();
  }

  void fill_ghosts_and_update_forces() override {
    bsp::Pending<void> ghosts = atoms_.start_fill_ghosts(atoms_.positions(), "positions");
    update_inner_forces();
    ghosts.wait();
    update_border_forces();
  }

  [[nodiscard]] LongestMoves kick_and_drift() override {
    return device_.reduce(for_each_atom("kick and drift", 20, 6), atoms_.size(), LongestMoves{},
                          LongestOf{}, gpu::read(forces_), gpu::read(listed_positions_),
                          gpu::update(velocities_), gpu::update(atoms_.positions()),
                          KickAndDrift{});
  }

  void kick() override {
    device_.launch(for_each_atom("kick", 6, 3), atoms_.size(), gpu::read(forces_),
                   gpu::update(velocities_), Kick{});
  }

  [[nodiscard]] Energies energy_sums() override {
    return device_.reduce(for_pairs("energy", atoms_.size(), pairs_.pair_count), atoms_.size(),
                          Energies{}, AddEnergies{}, gpu::read(atoms_.positions()),
                          gpu::read(pairs_.partner_counts), gpu::read(pairs_.partners),
                          gpu::read(velocities_), EnergiesOfAtom{});
  }

  void add_atoms(bsp::Checkpoint& checkpoint, std::string_view name) override {
    checkpoint.add(name, atoms_);
  }

  gpu::Device device_;
  gpu::Particles<3> atoms_;
  gpu::Property<Vector> velocities_;
  gpu::Property<Vector> forces_;
  gpu::Array<Vector> listed_positions_;
  GpuNeighbourList pairs_;
};

}  // namespace

std::unique_ptr<Dynamics> make_gpu_dynamics(bsp::World& world, const Lattice& lattice,
                                            double temperature) {
  return std::make_unique<GpuDynamics>(world, lattice, temperature);
}

}  // namespace apps::md
