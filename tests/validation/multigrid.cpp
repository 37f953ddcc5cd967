// Solves Poisson's equation on n^3 cells with V(2,2) cycles and red-black Gauss-Seidel smoothing.
// Coarse levels are gathered onto fewer ranks. p is a power of two, and n is 2^k or 3 * 2^k.
// Usage: multigrid [--n 64] [--cycles 6]

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

using Triple = std::array<int, 3>;
constexpr int smallest_extent = 4;

int volume(Triple t) {
  return t[0] * t[1] * t[2];
}
int flatten(Triple t, Triple shape) {
  return (t[0] * shape[1] + t[1]) * shape[2] + t[2];
}
Triple unflatten(int i, Triple shape) {
  return {i / (shape[1] * shape[2]), i / shape[2] % shape[1], i % shape[2]};
}
Triple divide(Triple a, Triple b) {
  return {a[0] / b[0], a[1] / b[1], a[2] / b[2]};
}

template <class Visit>
void for_each_cell(Triple extent, Visit visit) {
  for (int i = 0; i < extent[0]; ++i)
    for (int j = 0; j < extent[1]; ++j)
      for (int k = 0; k < extent[2]; ++k) visit(Triple{i, j, k});
}

/// One rank's box of a level, with a layer of ghost cells. `rhs` includes the factor h^2.
struct Level {
  Level(bsp::World& ranks, int n, Triple rank_grid)
      : world(ranks),
        grid(rank_grid),
        position(unflatten(world.rank(), grid)),
        extent(divide({n, n, n}, grid)),
        stride{(extent[1] + 2) * (extent[2] + 2), extent[2] + 2, 1},
        u(static_cast<std::size_t>(extent[0] + 2) * stride[0]),
        rhs(u.size()),
        faces(world),
        boxes(world) {
    const auto is_thin = [](int cells) { return cells < smallest_extent || cells % 2 != 0; };
    if (std::ranges::none_of(extent, is_thin)) {
      next = std::make_unique<Level>(world, n / 2, grid);
    } else if (world.size() > 1) {
      for (int d = 0; d < 3; ++d)
        merged[d] = grid[d] > 1 && extent[d] < 2 * smallest_extent ? 2 : 1;
      if (volume(merged) == 1) world.abort("n has too large an odd factor");
      const bool stays =
          position[0] % merged[0] + position[1] % merged[1] + position[2] % merged[2] == 0;
      group = std::make_unique<bsp::World>(world.split(stays ? 0 : 1, "split level"));
      if (stays) next = std::make_unique<Level>(*group, n, divide(grid, merged));
    }
  }

  [[nodiscard]] int at(Triple c) const {
    return (c[0] + 1) * stride[0] + (c[1] + 1) * stride[1] + c[2] + 1;
  }
  [[nodiscard]] double residual(int i) const {
    return rhs[i] - 6 * u[i] + u[i - 1] + u[i + 1] + u[i - stride[1]] + u[i + stride[1]] +
           u[i - stride[0]] + u[i + stride[0]];
  }
  /// The index of the cell `c` of the box of `rank`, in the gathered level.
  [[nodiscard]] int gathered_at(int rank, Triple c) const {
    const Triple place = unflatten(rank, grid);
    for (int d = 0; d < 3; ++d) c[d] += place[d] % merged[d] * extent[d];
    return next->at(c);
  }
  void work(double flops_per_cell, double bytes_per_cell) {
    world.work(flops_per_cell * volume(extent), bytes_per_cell * volume(extent));
  }

  bsp::World& world;
  Triple grid, position, extent, stride, merged{1, 1, 1};
  std::vector<double> u, rhs;
  bsp::Queue<std::pair<int, std::vector<double>>> faces;
  bsp::Queue<std::vector<double>> boxes;
  std::unique_ptr<bsp::World> group;
  std::unique_ptr<Level> next;
};

/// Visits each cell on one of the six sides of the box, with the ghost cell beyond it.
template <class Visit>
void for_each_on_side(const Level& level, int side, Visit visit) {
  const int axis = side / 2;
  const int outward = side % 2 == 0 ? -level.stride[axis] : level.stride[axis];
  const int shift = side % 2 * (level.extent[axis] - 1) * level.stride[axis];
  Triple face = level.extent;
  face[axis] = 1;
  for_each_cell(face, [&](Triple c) { visit(level.at(c) + shift, level.at(c) + shift + outward); });
}

void fill_ghosts(Level& level) {
  for (int side = 0; side < 6; ++side) {
    Triple neighbour = level.position;
    const int place = neighbour[side / 2] += side % 2 == 0 ? -1 : 1;
    if (place < 0 || place == level.grid[side / 2]) {
      for_each_on_side(level, side, [&](int cell, int ghost) { level.u[ghost] = -level.u[cell]; });
      continue;
    }
    std::vector<double> face;
    for_each_on_side(level, side, [&](int cell, int) { face.push_back(level.u[cell]); });
    level.faces.send(flatten(neighbour, level.grid), {side ^ 1, std::move(face)});
  }
  level.world.sync("ghosts");
  for (const auto& [side, face] : level.faces.receive()) {
    auto value = face.begin();
    for_each_on_side(level, side, [&](int, int ghost) { level.u[ghost] = *value++; });
  }
}

void smooth(Level& level, int sweeps) {
  int parity = 0;
  for (int d = 0; d < 3; ++d) parity += level.position[d] * level.extent[d];
  for (int colour = 0; colour < 2 * sweeps; ++colour) {
    fill_ghosts(level);
    for_each_cell({level.extent[0], level.extent[1], 1}, [&](Triple row) {
      const int first = level.at(row) + (row[0] + row[1] + parity + colour) % 2;
      for (int i = first; i < level.at(row) + level.extent[2]; i += 2)
        level.u[i] += level.residual(i) / 6;
    });
    level.work(5, 24);
  }
}

void v_cycle(Level& level);

void cycle_on_fewer_ranks(Level& level) {
  Triple leader = level.position;
  for (int d = 0; d < 3; ++d) leader[d] -= leader[d] % level.merged[d];
  std::vector<double> box(volume(level.extent));
  const auto slot = [&](Triple c) { return flatten(c, level.extent); };
  for_each_cell(level.extent, [&](Triple c) { box[slot(c)] = level.rhs[level.at(c)]; });
  level.boxes.send(flatten(leader, level.grid), box);
  level.world.sync("gather level");
  if (level.next) {
    const auto parts = level.boxes.receive();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const int rank = level.boxes.sender(i);
      for_each_cell(level.extent, [&](Triple c) {
        level.next->rhs[level.gathered_at(rank, c)] = parts[i][slot(c)];
      });
    }
    std::ranges::fill(level.next->u, 0.0);
    v_cycle(*level.next);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const int rank = level.boxes.sender(i);
      for_each_cell(level.extent,
                    [&](Triple c) { box[slot(c)] = level.next->u[level.gathered_at(rank, c)]; });
      level.boxes.send(rank, box);
    }
  }
  level.world.sync("scatter level");
  box = level.boxes.receive().front();
  for_each_cell(level.extent, [&](Triple c) { level.u[level.at(c)] = box[slot(c)]; });
}

void correct_from_coarse(Level& fine, Level& coarse) {
  const auto parent = [&](Triple c) { return coarse.at(divide(c, {2, 2, 2})); };
  fill_ghosts(fine);
  std::ranges::fill(coarse.u, 0.0);
  std::ranges::fill(coarse.rhs, 0.0);
  for_each_cell(fine.extent,
                [&](Triple c) { coarse.rhs[parent(c)] += fine.residual(fine.at(c)) / 2; });
  fine.work(10, 20);
  v_cycle(coarse);
  fill_ghosts(coarse);
  for_each_cell(fine.extent, [&](Triple c) {
    double sum = coarse.u[parent(c)];
    for (int d = 0; d < 3; ++d) sum += coarse.u[parent(c) + (c[d] % 2 * 2 - 1) * coarse.stride[d]];
    fine.u[fine.at(c)] += sum / 4;
  });
  fine.work(5, 17);
}

void v_cycle(Level& level) {
  if (level.group) return cycle_on_fewer_ranks(level);
  smooth(level, 2);
  if (level.next) correct_from_coarse(level, *level.next);
  smooth(level, level.next ? 2 : 8);
}

void solve(bsp::World& world, int n, int cycles) {
  world.parameter("n", n);
  const std::vector<int> grid = bsp::balanced_grid(world.size(), 3);
  if ((world.size() & (world.size() - 1)) != 0 || n % grid[0] != 0)
    world.abort("p must be a power of two whose grid divides n");
  Level top(world, n, {grid[0], grid[1], grid[2]});
  const double angle = std::numbers::pi / n;
  std::vector<double> sine(n);
  for (int i = 0; i < n; ++i) sine[i] = std::sin(angle * (i + 0.5));
  const auto exact = [&](Triple c) {
    for (int d = 0; d < 3; ++d) c[d] += top.position[d] * top.extent[d];
    return sine[c[0]] * sine[c[1]] * sine[c[2]];
  };
  for_each_cell(top.extent, [&](Triple c) { top.rhs[top.at(c)] = 3 * angle * angle * exact(c); });
  top.work(3, 8);
  for (int cycle = 0; cycle < cycles; ++cycle) v_cycle(top);

  double error = 0;
  for_each_cell(top.extent, [&](Triple c) { error += std::pow(top.u[top.at(c)] - exact(c), 2); });
  top.work(5, 8);
  error = std::sqrt(bsp::all_reduce(world, error, std::plus<>{}, "error") / std::pow(n, 3));
  world.log_once("root mean square error ", error);
  if (!(error < 0.5 / n / n + std::pow(0.15, cycles))) world.abort("the error is too large");
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) {
    solve(world, arguments.get("--n", 64), arguments.get("--cycles", 6));
  });
}
