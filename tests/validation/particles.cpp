// Molecular dynamics of n^3 soft spheres in a periodic box: velocity Verlet with linked cells, on a
// 3D grid of ranks that exchange ghosts and migrants one axis at a time.
// Usage: particles [--n 24] [--steps 20]

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

using Vector = std::array<double, 3>;
using Triple = std::array<int, 3>;

// The unit of length is the spacing of the initial lattice.
constexpr double cutoff = 1.5;
constexpr double stiffness = 5;
constexpr double time_step = 0.02;
constexpr int steps_per_check = 5;

struct Particle {
  Vector position, velocity, force;
};

class Simulation {
 public:
  Simulation(bsp::World& world, int n)
      : world_(world),
        n_(n),
        grid_(bsp::balanced_grid(world.size(), 3)),
        migrants_(world),
        ghosts_(world) {
    if (n < cutoff * grid_[0]) world.abort("a rank's box is thinner than the cutoff");
    rank_stride_ = {grid_[1] * grid_[2], grid_[2], 1};
    for (int d = 0; d < 3; ++d) {
      place_[d] = world.rank() / rank_stride_[d] % grid_[d];
      low_[d] = n_ * place_[d] / grid_[d];
      high_[d] = n_ * (place_[d] + 1) / grid_[d];
      cells_[d] = static_cast<int>(n_ / grid_[d] / cutoff) + 2;
    }
    fill_lattice();
    exchange_ghosts();
    compute_forces();
  }

  void step() {
    kick();
    for (Particle& particle : particles_)
      for (int d = 0; d < 3; ++d) particle.position[d] += time_step * particle.velocity[d];
    work_per_particle(6, 96);
    for (int axis = 0; axis < 3; ++axis) migrate(axis);
    exchange_ghosts();
    compute_forces();
    kick();
  }

  /// The number of particles and their energy, on all ranks together. Collective.
  std::array<double, 2> totals() {
    std::array sums{static_cast<double>(particles_.size()), potential_};
    for (const Particle& particle : particles_)
      for (const double speed : particle.velocity) sums[1] += speed * speed / 2;
    work_per_particle(9, 72);
    bsp::all_reduce(world_, std::span<double>(sums), std::plus<>{}, "energy");
    return sums;
  }

 private:
  void work_per_particle(double flops, double bytes) {
    const auto count = static_cast<double>(particles_.size());
    world_.work(flops * count, bytes * count);
  }

  void fill_lattice() {
    std::mt19937 random(world_.rank());
    std::normal_distribution<double> speed;
    const auto first = [&](int d) { return static_cast<int>(std::ceil(low_[d] - 0.5)); };
    for (int i = first(0); i + 0.5 < high_[0]; ++i)
      for (int j = first(1); j + 0.5 < high_[1]; ++j)
        for (int k = first(2); k + 0.5 < high_[2]; ++k)
          particles_.push_back(
              {{i + 0.5, j + 0.5, k + 0.5}, {speed(random), speed(random), speed(random)}, {}});
  }

  void kick() {
    for (Particle& particle : particles_)
      for (int d = 0; d < 3; ++d) particle.velocity[d] += time_step / 2 * particle.force[d];
    work_per_particle(6, 96);
  }

  /// Returns the next rank in a direction, and wraps `position` if that crosses the box's edge.
  int cross(int axis, int direction, Vector& position) const {
    const int place = (place_[axis] + direction + grid_[axis]) % grid_[axis];
    if (place != place_[axis] + direction) position[axis] -= direction * n_;
    return world_.rank() + (place - place_[axis]) * rank_stride_[axis];
  }

  void migrate(int axis) {
    std::erase_if(particles_, [&](Particle particle) {
      const double x = particle.position[axis];
      if (x >= low_[axis] && x < high_[axis]) return false;
      const int rank = cross(axis, x < low_[axis] ? -1 : 1, particle.position);
      migrants_.send(rank, particle);
      return true;
    });
    work_per_particle(2, 72);
    world_.sync("migrate");
    for (const Particle& particle : migrants_.receive()) particles_.push_back(particle);
  }

  void send_ghost(int axis, int direction, Vector position) {
    const int rank = cross(axis, direction, position);
    ghosts_.send(rank, position);
  }

  // Later axes forward the ghosts of earlier ones, which covers the edges and corners.
  void exchange_ghosts() {
    positions_.clear();
    for (const Particle& particle : particles_) positions_.push_back(particle.position);
    for (int axis = 0; axis < 3; ++axis) {
      for (const Vector& position : positions_) {
        if (position[axis] < low_[axis] + cutoff) send_ghost(axis, -1, position);
        if (position[axis] >= high_[axis] - cutoff) send_ghost(axis, 1, position);
      }
      const auto count = static_cast<double>(positions_.size());
      world_.work(2 * count, 24 * count);
      world_.sync("ghosts");
      for (const Vector& position : ghosts_.receive()) positions_.push_back(position);
    }
  }

  [[nodiscard]] int cell_of(const Vector& position, int margin) const {
    int cell = 0;
    for (int d = 0; d < 3; ++d) {
      const double fraction = (position[d] - low_[d]) / (high_[d] - low_[d]);
      const int index = static_cast<int>(1 + fraction * (cells_[d] - 2));
      cell = cell * cells_[d] + std::clamp(index, margin, cells_[d] - 1 - margin);
    }
    return cell;
  }

  void sort_into_cells() {
    cell_start_.assign(cells_[0] * cells_[1] * cells_[2] + 1, 0);
    for (const Vector& position : positions_) ++cell_start_[cell_of(position, 0)];
    std::partial_sum(cell_start_.begin(), cell_start_.end(), cell_start_.begin());
    sorted_.resize(positions_.size());
    for (const Vector& position : positions_)
      sorted_[--cell_start_[cell_of(position, 0)]] = position;
    const auto count = static_cast<double>(positions_.size());
    world_.work(24 * count, 88 * count);
  }

  /// Adds the pair potential stiffness * (1 - r^2 / cutoff^2)^3. Returns the flops spent.
  int interact(Particle& particle, const Vector& other) {
    Vector apart;
    for (int d = 0; d < 3; ++d) apart[d] = particle.position[d] - other[d];
    const double squared = apart[0] * apart[0] + apart[1] * apart[1] + apart[2] * apart[2];
    if (squared >= cutoff * cutoff || squared == 0) return 8;
    const double overlap = 1 - squared / (cutoff * cutoff);
    const double scale = 6 * stiffness / (cutoff * cutoff) * overlap * overlap;
    for (int d = 0; d < 3; ++d) particle.force[d] += scale * apart[d];
    potential_ += stiffness / 2 * overlap * overlap * overlap;
    return 22;
  }

  void compute_forces() {
    sort_into_cells();
    potential_ = 0;
    double flops = 0;
    for (Particle& particle : particles_) {
      particle.force = {};
      const int home = cell_of(particle.position, 1);
      for (int row = 0; row < 9; ++row) {
        const int middle = home + ((row / 3 - 1) * cells_[1] + row % 3 - 1) * cells_[2];
        for (int i = cell_start_[middle - 1]; i < cell_start_[middle + 2]; ++i)
          flops += interact(particle, sorted_[i]);
      }
    }
    world_.work(flops, 96.0 * static_cast<double>(sorted_.size()));
  }

  bsp::World& world_;
  double n_;
  std::vector<int> grid_;
  bsp::Queue<Particle> migrants_;
  bsp::Queue<Vector> ghosts_;
  Triple place_{}, rank_stride_{}, cells_{};
  Vector low_{}, high_{};
  std::vector<Particle> particles_;
  std::vector<Vector> positions_, sorted_;
  std::vector<int> cell_start_;
  double potential_ = 0;
};

void simulate(bsp::World& world, int n, int steps) {
  world.parameter("n", n);
  Simulation simulation(world, n);
  const double initial_energy = simulation.totals()[1];
  double drift = 0;
  for (int step = 1; step <= steps; ++step) {
    simulation.step();
    if (step % steps_per_check != 0 && step != steps) continue;
    const auto [count, energy] = simulation.totals();
    drift = std::abs(energy / initial_energy - 1);
    if (std::llround(count) != 1LL * n * n * n) world.abort("particles were lost");
    if (!(drift < 1e-3)) world.abort("energy is not conserved");
  }
  world.log_once("relative energy drift ", drift);
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) {
    simulate(world, arguments.get("--n", 24), arguments.get("--steps", 20));
  });
}
