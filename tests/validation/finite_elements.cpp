#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

// Conjugate gradients on the 27-point matrix of trilinear finite elements on a cube, stored by
// compressed rows: the work of the Mantevo benchmark miniFE.
// Usage: validation-finite_elements [--n NODES_A_SIDE] [--iterations K]

namespace {

using Point = std::array<std::size_t, 3>;

/// The nodes of one rank, and those up to one step beyond them.
struct Box {
  Point first;
  Point end;

  [[nodiscard]] Box widened(std::size_t side) const {
    Box wide = *this;
    for (std::size_t d = 0; d < 3; ++d) {
      wide.first[d] -= std::min<std::size_t>(first[d], 1);
      wide.end[d] = std::min(end[d] + 1, side);
    }
    return wide;
  }
  [[nodiscard]] std::size_t size() const {
    return (end[0] - first[0]) * (end[1] - first[1]) * (end[2] - first[2]);
  }
  [[nodiscard]] std::size_t place(const Point& at) const {
    std::size_t index = 0;
    for (std::size_t d = 0; d < 3; ++d) index = (index * (end[d] - first[d])) + at[d] - first[d];
    return index;
  }
  template <class Visit>
  void for_each(Visit visit) const {
    for (Point at = first; at[0] < end[0]; ++at[0]) {
      for (at[1] = first[1]; at[1] < end[1]; ++at[1]) {
        for (at[2] = first[2]; at[2] < end[2]; ++at[2]) visit(at);
      }
    }
  }
};

struct Matrix {
  std::vector<std::uint32_t> row_starts{0};
  /// The rank's own nodes come first, and then the ghosts.
  std::vector<std::uint32_t> columns;
  std::vector<double> values;
  /// The global indices of the ghosts.
  std::vector<std::size_t> ghosts;
};

Matrix assemble(const bsp::Distribution& nodes, int rank, std::size_t side) {
  Box own{};
  const std::vector<int> coordinates = nodes.coordinates(rank);
  for (std::size_t d = 0; d < 3; ++d) {
    own.first[d] = nodes.axis(d).first(coordinates[d]);
    own.end[d] = nodes.axis(d).first(coordinates[d] + 1);
  }
  const Box wide = own.widened(side);
  const Box cube{{}, {side, side, side}};
  std::vector<std::uint32_t> column_of(wide.size());
  std::vector<std::array<std::size_t, 3>> ghosts;
  wide.for_each([&](const Point& at) {
    const auto [owner, local] = nodes.locate(cube.place(at));
    column_of[wide.place(at)] = local;
    if (owner != rank)
      ghosts.push_back({static_cast<std::size_t>(owner), cube.place(at), wide.place(at)});
  });
  std::ranges::sort(ghosts);

  Matrix matrix;
  for (const auto& [owner, global, place] : ghosts) {
    column_of[place] = own.size() + matrix.ghosts.size();
    matrix.ghosts.push_back(global);
  }
  // The stiffness between two nodes, by the number of coordinates in which they differ.
  constexpr std::array stiffness{8.0 / 3, 0.0, -1.0 / 6, -1.0 / 12};
  matrix.columns.reserve(27 * own.size());
  matrix.values.reserve(27 * own.size());
  own.for_each([&](const Point& row) {
    Box{row, {row[0] + 1, row[1] + 1, row[2] + 1}}.widened(side).for_each([&](const Point& at) {
      std::size_t differing = 0;
      for (std::size_t d = 0; d < 3; ++d) differing += at[d] != row[d] ? 1 : 0;
      matrix.columns.push_back(column_of[wide.place(at)]);
      matrix.values.push_back(stiffness[differing]);
    });
    matrix.row_starts.push_back(matrix.columns.size());
  });
  return matrix;
}

void multiply(bsp::World& world, const Matrix& matrix, std::span<const double> x,
              std::span<double> y) {
  for (std::size_t row = 0; row < y.size(); ++row) {
    double sum = 0;
    for (std::uint32_t k = matrix.row_starts[row]; k < matrix.row_starts[row + 1]; ++k)
      sum += matrix.values[k] * x[matrix.columns[k]];
    y[row] = sum;
  }
  const auto entries = static_cast<double>(matrix.values.size());
  world.work(2 * entries, (12 * entries) + (20 * static_cast<double>(y.size())));
}

/// y = a x + b y
void update(bsp::World& world, double a, std::span<const double> x, double b, std::span<double> y) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = (a * x[i]) + (b * y[i]);
  world.work(2 * static_cast<double>(y.size()), 24 * static_cast<double>(y.size()));
}

double dot(bsp::World& world, std::span<const double> x, std::span<const double> y,
           const char* label) {
  double sum = 0;
  for (std::size_t i = 0; i < x.size(); ++i) sum += x[i] * y[i];
  const auto count = static_cast<double>(x.size());
  world.work(2 * count, (x.data() == y.data() ? 8 : 16) * count);
  return bsp::all_reduce(world, sum, std::plus<>{}, label);
}

void solve(bsp::World& world, std::size_t side, int iterations) {
  std::vector<bsp::Distribution> axes;
  for (const int ranks : bsp::balanced_grid(world.size(), 3))
    axes.push_back(bsp::Distribution::block(side, ranks));
  const auto nodes = bsp::Distribution::product(axes);
  const Matrix matrix = assemble(nodes, world.rank(), side);
  bsp::Halo halo(world, nodes, matrix.ghosts);

  const std::size_t rows = nodes.local_size(world.rank());
  std::vector<double> x(rows);
  std::vector<double> r(rows, 1);
  std::vector<double> q(rows);
  std::vector<double> p_and_ghosts(rows + matrix.ghosts.size());
  const std::span p = std::span(p_and_ghosts).first(rows);
  double rr = dot(world, r, r, "first residual");
  double beta = 0;

  const bsp::Phase solving = world.phase("solve");
  for (int iteration = 0; iteration < iterations; ++iteration) {
    update(world, 1, r, beta, p);
    halo.start(p, std::span(p_and_ghosts).subspan(rows), "halo").wait();
    multiply(world, matrix, p_and_ghosts, q);
    const double alpha = rr / dot(world, p, q, "p'Ap");
    update(world, alpha, p, 1, x);
    update(world, -alpha, q, 1, r);
    const double old_rr = rr;
    rr = dot(world, r, r, "residual");
    beta = rr / old_rr;
  }
  if (world.rank() == 0) world.log("squared residual ", rr);
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv);
  bsp::Environment environment;
  environment.spawn([&](bsp::World& world) {
    solve(world, arguments.get("--n", 32), arguments.get("--iterations", 10));
  });
}
