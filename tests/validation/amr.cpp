// Advects a disc across a periodic square of n^2 base cells, on a quadtree of 8 x 8 blocks that is
// refined at the disc's edge and rebalanced along the Morton curve. n is a multiple of 8.
// Usage: amr [--n 128] [--steps 48]

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include <bsp/bsp.hpp>

#include "arguments.hpp"

namespace {

// Lengths are in cells of the finest level, and times in steps.
using Point = std::array<int, 2>;
using Key = std::uint64_t;

constexpr int side = 8, area = side * side, coarsest_width = 4, steps_per_regrid = 8;
constexpr std::array velocity{0.5, 0.3};
constexpr double refine_above = 0.05, coarsen_below = 0.01;

Key key_of(Point point) {
  Key key = 0;
  for (int bit = 0; bit < 30; ++bit)
    for (int d = 0; d < 2; ++d) key |= static_cast<Key>(point[d] >> bit & 1) << (2 * bit + d);
  return key;
}

struct Block {
  Key key;
  Point corner;
  int width;  // Of one cell.
  std::array<double, area> density;

  [[nodiscard]] Point point(int cell) const {
    return {corner[0] + cell % side * width, corner[1] + cell / side * width};
  }
  [[nodiscard]] int cell(Point at) const {
    return (at[1] - corner[1]) / width * side + (at[0] - corner[0]) / width;
  }
  [[nodiscard]] double variation() const {
    const auto [low, high] = std::ranges::minmax(density);
    return high - low;
  }
};

/// What leaves a block through one face, per unit of length. `start` lies just beyond the face.
struct Outflow {
  Point start;
  int axis, width;
  std::array<double, side> flux;

  [[nodiscard]] Point point(int offset) const {
    return axis == 0 ? Point{start[0], start[1] + offset} : Point{start[0] + offset, start[1]};
  }
};

class Mesh {
 public:
  Mesh(bsp::World& world, int n)
      : world_(world), length_(n * coarsest_width), outflows_(world), movers_(world) {
    const std::size_t across = n / side;
    const auto shares = bsp::Distribution::block(across * across, world.size());
    std::size_t index = 0;
    for (Key code = 0; index < shares.first(world.rank() + 1); ++code) {
      Point corner{};
      for (int bit = 0; code >> bit != 0; ++bit)
        corner[bit % 2] += static_cast<int>(code >> bit & 1) * (side * coarsest_width << bit / 2);
      if (corner[0] >= length_ || corner[1] >= length_) continue;
      if (index++ >= shares.first(world.rank()))
        blocks_.push_back({key_of(corner), corner, coarsest_width, {}});
    }
    for (int width = coarsest_width; width > 1; width /= 2) {
      draw_disc();
      regrid();
    }
    draw_disc();
  }

  /// One conservative upwind step. Fluxes are sent, not ghosts, so levels always agree on them.
  void advance() {
    for (Block& block : blocks_) {
      for (int axis = 0; axis < 2; ++axis) send_outflow(block, axis);
      for (int cell = area - 1; cell >= 0; --cell) {
        const double west = cell % side == 0 ? 0 : block.density[cell - 1];
        const double south = cell < side ? 0 : block.density[cell - side];
        double& here = block.density[cell];
        here += (velocity[0] * (west - here) + velocity[1] * (south - here)) / block.width;
      }
    }
    work_per_cell(7, 16);
    world_.sync("fluxes");
    for (const Outflow& outflow : outflows_.receive()) absorb(outflow);
  }

  void regrid() {
    std::vector<Block> adapted;
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      if (blocks_[i].width > 1 && blocks_[i].variation() > refine_above) {
        for (int child = 0; child < 4; ++child) adapted.push_back(child_of(blocks_[i], child));
      } else if (starts_smooth_family(i)) {
        adapted.push_back(parent_of(std::span(blocks_).subspan(i, 4)));
        i += 3;
      } else {
        adapted.push_back(blocks_[i]);
      }
    }
    blocks_ = std::move(adapted);
    work_per_cell(3, 24);
    rebalance();
  }

  /// The mass, and its first moments along x and y. Collective.
  std::array<double, 3> moments() {
    std::array<double, 3> sums{};
    for (const Block& block : blocks_) {
      for (int cell = 0; cell < area; ++cell) {
        const double mass = block.density[cell] * block.width * block.width;
        sums[0] += mass;
        for (int d = 0; d < 2; ++d)
          sums[d + 1] += mass * (block.point(cell)[d] + block.width / 2.0);
      }
    }
    work_per_cell(9, 8);
    bsp::all_reduce(world_, std::span<double>(sums), std::plus<>{}, "moments");
    return sums;
  }

 private:
  void work_per_cell(double flops, double bytes) {
    const auto cells = static_cast<double>(area * blocks_.size());
    world_.work(flops * cells, bytes * cells);
  }

  void draw_disc() {
    for (Block& block : blocks_) {
      for (int cell = 0; cell < area; ++cell) {
        const auto [x, y] = block.point(cell);
        const double radius = std::hypot(x - 0.4 * length_, y - 0.45 * length_);
        block.density[cell] =
            std::clamp((0.25 * length_ - radius) / (2 * coarsest_width), 0.0, 1.0);
      }
    }
    work_per_cell(12, 8);
  }

  [[nodiscard]] int owner(Key key) const {
    return static_cast<int>(std::ranges::upper_bound(first_keys_, key) - first_keys_.begin()) - 1;
  }

  void send_outflow(const Block& block, int axis) {
    Outflow outflow{block.corner, axis, block.width, {}};
    outflow.start[axis] = (block.corner[axis] + side * block.width) % length_;
    for (int i = 0; i < side; ++i)
      outflow.flux[i] =
          velocity[axis] * block.density[axis == 0 ? i * side + side - 1 : area - side + i];
    for (int offset = 0, previous = -1; offset < side * block.width; offset += side) {
      const int rank = owner(key_of(outflow.point(offset)));
      if (rank != previous) outflows_.send(rank, outflow);
      previous = rank;
    }
  }

  void absorb(const Outflow& outflow) {
    for (int offset = 0; offset < side * outflow.width; offset += side) {
      const Key key = key_of(outflow.point(offset));
      if (owner(key) != world_.rank()) continue;
      Block& block = *(std::ranges::upper_bound(blocks_, key, {}, &Block::key) - 1);
      for (int i = offset; i < offset + side; ++i)
        block.density[block.cell(outflow.point(i))] +=
            outflow.flux[i / outflow.width] / (block.width * block.width);
      world_.work(2 * side, 24 * side);
    }
  }

  static Block child_of(const Block& parent, int child) {
    const Point corner = parent.point((child / 2 * side + child % 2) * side / 2);
    Block block{key_of(corner), corner, parent.width / 2, {}};
    for (int cell = 0; cell < area; ++cell)
      block.density[cell] = parent.density[parent.cell(block.point(cell))];
    return block;
  }

  static Block parent_of(std::span<const Block> family) {
    Block block{family[0].key, family[0].corner, 2 * family[0].width, {}};
    for (const Block& child : family)
      for (int cell = 0; cell < area; ++cell)
        block.density[block.cell(child.point(cell))] += child.density[cell] / 4;
    return block;
  }

  /// A family that straddles two ranks stays refined.
  [[nodiscard]] bool starts_smooth_family(std::size_t first) const {
    const Block& eldest = blocks_[first];
    if (eldest.width == coarsest_width || first + 4 > blocks_.size()) return false;
    if ((eldest.corner[0] | eldest.corner[1]) % (2 * side * eldest.width) != 0) return false;
    return std::ranges::all_of(std::span(blocks_).subspan(first, 4), [&](const Block& block) {
      return block.width == eldest.width && block.variation() < coarsen_below;
    });
  }

  void rebalance() {
    const auto held =
        bsp::Distribution::with_sizes(bsp::all_gather(world_, blocks_.size(), "block counts"));
    const auto shares = bsp::Distribution::block(held.size(), world_.size());
    std::size_t index = held.first(world_.rank());
    for (const Block& block : blocks_) movers_.send(shares.owner(index++), block);
    world_.sync("rebalance");
    const std::span<const Block> arrived = movers_.receive();
    blocks_.assign(arrived.begin(), arrived.end());
    work_per_cell(0, 16);
    first_keys_ = bsp::all_gather(world_, blocks_.front().key, "first keys");
  }

  bsp::World& world_;
  int length_;
  bsp::Queue<Outflow> outflows_;
  bsp::Queue<Block> movers_;
  std::vector<Block> blocks_;
  std::vector<Key> first_keys_;
};

void simulate(bsp::World& world, int n, int steps) {
  world.parameter("n", n);
  if (n % side != 0 || std::pow(n / side, 2) < world.size())
    world.abort("n must be a multiple of 8 that gives each rank a block");
  if (steps > n) world.abort("the check needs steps <= n, so that the disc does not wrap around");
  Mesh mesh(world, n);
  const auto before = mesh.moments();
  for (int step = 1; step <= steps; ++step) {
    mesh.advance();
    if (step % steps_per_regrid == 0) mesh.regrid();
  }
  const auto after = mesh.moments();
  double error = 0;
  for (int d = 0; d < 2; ++d)
    error += std::abs((after[d + 1] - before[d + 1]) / before[0] / (steps * velocity[d]) - 1);
  world.log_once("relative error of the displacement ", error);
  if (!(std::abs(after[0] / before[0] - 1) < 1e-10)) world.abort("mass is not conserved");
  if (!(error < 0.05)) world.abort("the disc is in the wrong place");
}

}  // namespace

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const Arguments arguments(argc, argv);
  env.spawn([&](bsp::World& world) {
    simulate(world, arguments.get("--n", 128), arguments.get("--steps", 48));
  });
}
