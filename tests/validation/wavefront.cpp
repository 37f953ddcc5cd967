// One-group neutron transport on n^3 cells: source iteration with S4 ordinates and diamond
// differences, swept as a KBA pipeline of blocks of planes over a 2D grid of ranks.
// Usage: wavefront [--n 32] [--iterations 3] [--planes 4]

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

constexpr int angles = 3;
using Angular = std::array<double, angles>;

constexpr double shallow = 0.3500212;
constexpr double steep = 0.8688903;
constexpr std::array<Angular, 3> cosines{
    {{steep, shallow, shallow}, {shallow, steep, shallow}, {shallow, shallow, steep}}};
constexpr double weight = 1.0 / (8 * angles);
// Cross sections, in a cube of side 1 with a unit source and vacuum around it.
constexpr double total_section = 4;
constexpr double scattering_section = 2;

/// A horizontal direction of the sweep, with each sign 1 or -1.
struct Quadrant {
  int x, y;
};

/// The position of the `step`th of `count` things that are visited in the direction `sign`.
int along(int sign, int step, int count) {
  return sign > 0 ? step : count - 1 - step;
}

class Transport {
 public:
  Transport(bsp::World& world, int n, int planes)
      : world_(world),
        n_(n),
        planes_(planes),
        grid_(bsp::balanced_grid(world.size())),
        row_(world.rank() / grid_[1]),
        column_(world.rank() % grid_[1]),
        nx_(share(grid_[0], row_)),
        ny_(share(grid_[1], column_)),
        x_face_(world, static_cast<std::size_t>(planes) * ny_),
        y_face_(world, static_cast<std::size_t>(planes) * nx_),
        z_face_(static_cast<std::size_t>(nx_) * ny_),
        flux_(z_face_.size() * n),
        source_(flux_.size()) {
    if (n < grid_[0]) world.abort("n is smaller than the grid of ranks");
    for (int a = 0; a < angles; ++a) {
      double diagonal = total_section;
      for (int d = 0; d < 3; ++d) diagonal += coupling_[d][a] = 2 * cosines[d][a] * n;
      inverse_diagonal_[a] = 1 / diagonal;
    }
  }

  /// Runs one source iteration and checks its particle balance. Returns the mean scalar flux.
  double iterate() {
    const auto cells = static_cast<double>(flux_.size());
    double emitted = 0;
    for (std::size_t i = 0; i < flux_.size(); ++i) {
      emitted += source_[i] = 1 + scattering_section * flux_[i];
      flux_[i] = 0;
    }
    world_.work(3 * cells, 24 * cells);
    leakage_ = 0;
    for (const Quadrant quadrant : {Quadrant{1, 1}, {1, -1}, {-1, -1}, {-1, 1}}) sweep(quadrant);

    std::array sums{emitted, leakage_, 0.0};
    for (const double flux : flux_) sums[2] += flux;
    world_.work(cells, 8 * cells);
    bsp::all_reduce(world_, std::span<double>(sums), std::plus<>{}, "balance");
    const double imbalance = (sums[1] + total_section * sums[2]) / sums[0] - 1;
    if (!(std::abs(imbalance) < 1e-9))
      world_.abort("collisions and leakage do not match the source");
    return sums[2] / std::pow(n_, 3);
  }

 private:
  [[nodiscard]] int share(int ranks, int place) const {
    return static_cast<int>(bsp::Distribution::block(n_, ranks).local_size(place));
  }

  // The upward and the downward octant follow each other through one pipeline.
  void sweep(Quadrant quadrant) {
    const int blocks = (n_ + planes_ - 1) / planes_;
    const int x_depth = along(quadrant.x, row_, grid_[0]);
    const int y_depth = along(quadrant.y, column_, grid_[1]);
    for (int stage = 0; stage < 2 * blocks + grid_[0] + grid_[1] - 2; ++stage) {
      const int task = stage - x_depth - y_depth;
      if (task >= 0 && task < 2 * blocks) {
        if (x_depth == 0) std::ranges::fill(x_face_, Angular{});
        if (y_depth == 0) std::ranges::fill(y_face_, Angular{});
        const int planes = sweep_block(quadrant, task < blocks ? 1 : -1, task % blocks * planes_);
        pass_on(x_face_, planes * ny_, 0, x_depth, quadrant.x * grid_[1]);
        pass_on(y_face_, planes * nx_, 1, y_depth, quadrant.y);
      }
      world_.sync("sweep");
    }
  }

  /// Solves the block that begins `first` planes from the inflow. Returns its number of planes.
  int sweep_block(Quadrant quadrant, int z_sign, int first) {
    const int planes = std::min(planes_, n_ - first);
    const std::span<Angular> x_face = x_face_.span();
    const std::span<Angular> y_face = y_face_.span();
    if (first == 0) std::ranges::fill(z_face_, Angular{});
    for (int plane = 0; plane < planes; ++plane) {
      const std::size_t offset = along(z_sign, first + plane, n_) * z_face_.size();
      for (int x_step = 0; x_step < nx_; ++x_step) {
        const int i = along(quadrant.x, x_step, nx_);
        for (int y_step = 0; y_step < ny_; ++y_step) {
          const int j = along(quadrant.y, y_step, ny_);
          const int pencil = i * ny_ + j;
          solve_cell(offset + pencil, x_face[plane * ny_ + j], y_face[plane * nx_ + i],
                     z_face_[pencil]);
        }
      }
    }
    if (first + planes == n_) leak(z_face_, 2);
    const double cells = 1.0 * planes * nx_ * ny_;
    world_.work(15 * angles * cells, (24 + 16 * angles) * cells);
    return planes;
  }

  /// Turns the angular fluxes that enter a cell into those that leave it.
  void solve_cell(std::size_t cell, Angular& x, Angular& y, Angular& z) {
    for (int a = 0; a < angles; ++a) {
      const double inflow =
          coupling_[0][a] * x[a] + coupling_[1][a] * y[a] + coupling_[2][a] * z[a];
      const double centre = (source_[cell] + inflow) * inverse_diagonal_[a];
      x[a] = 2 * centre - x[a];
      y[a] = 2 * centre - y[a];
      z[a] = 2 * centre - z[a];
      flux_[cell] += weight * centre;
    }
  }

  void pass_on(bsp::Array<Angular>& face, int count, int axis, int depth, int rank_step) {
    const std::span<const Angular> outflow = face.span().first(count);
    if (depth + 1 < grid_[axis]) {
      face.put(world_.rank() + rank_step, 0, outflow);
    } else {
      leak(outflow, axis);
    }
  }

  void leak(std::span<const Angular> outflow, int axis) {
    for (const Angular& flux : outflow)
      for (int a = 0; a < angles; ++a) leakage_ += weight * coupling_[axis][a] / 2 * flux[a];
    const auto values = static_cast<double>(angles * outflow.size());
    world_.work(2 * values, 8 * values);
  }

  bsp::World& world_;
  int n_, planes_;
  std::vector<int> grid_;
  int row_, column_, nx_, ny_;
  bsp::Array<Angular> x_face_, y_face_;
  std::vector<Angular> z_face_;
  std::vector<double> flux_, source_;
  std::array<Angular, 3> coupling_{};
  Angular inverse_diagonal_{};
  double leakage_ = 0;
};

void solve(bsp::World& world, const Arguments& arguments) {
  const int n = arguments.get("--n", 32);
  world.parameter("n", n);
  Transport transport(world, n, arguments.get("--planes", 4));
  double mean_flux = 0;
  for (int left = arguments.get("--iterations", 3); left > 0; --left) {
    const double previous = mean_flux;
    mean_flux = transport.iterate();
    // The flux rises towards a limit below that of an infinite medium.
    if (mean_flux < previous - 1e-12 || mean_flux > 1 / (total_section - scattering_section))
      world.abort("the source iteration does not converge");
  }
  world.log_once("mean scalar flux ", mean_flux);
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) { solve(world, arguments); });
}
