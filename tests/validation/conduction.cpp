#include <functional>

#include <bsp/bsp.hpp>
#include <bsp/gpu/gpu.hpp>

#include "arguments.hpp"

// One implicit step of heat conduction in a square, by conjugate gradients without a matrix, on one
// GPU: the three kernels of an iteration of TeaLeaf's solver.
// Usage: validation-conduction [--n CELLS_A_SIDE] [--iterations K]

namespace {

namespace gpu = bsp::gpu;
using Field = gpu::Array<double>;
using In = gpu::View<const double>;
using Out = gpu::View<double>;

/// The cells, in a frame of one.
struct Mesh {
  std::size_t side;

  [[nodiscard]] std::size_t pitch() const { return side + 2; }
  [[nodiscard]] std::size_t size() const { return pitch() * pitch(); }
  [[nodiscard]] std::size_t cell(std::size_t x, std::size_t y) const {
    return ((y + 1) * pitch()) + x + 1;
  }
  /// A field counts once if it is read or written, and twice if both.
  [[nodiscard]] gpu::Kernel kernel(std::string_view name, double flops, double fields) const {
    const auto cells = static_cast<double>(side * side);
    return {.name = name, .flops = flops * cells, .bytes = fields * sizeof(double) * cells};
  }
};

class Solver {
 public:
  Solver(gpu::Device& device, Mesh mesh) : device_(device), mesh_(mesh) {}

  /// Starts from u = 0, with heat in one quarter. Returns r'r.
  double start() {
    return device_.reduce(
        mesh_.kernel("start", 2, 4), {mesh_.side, mesh_.side}, 0.0, std::plus<>{},
        gpu::update(west_), gpu::update(south_), gpu::update(r_), gpu::update(p_),
        [mesh = mesh_] BSP_KERNEL(std::size_t x, std::size_t y, Out west, Out south, Out r, Out p) {
          const std::size_t at = mesh.cell(x, y);
          // No heat crosses the walls.
          west[at] = x > 0 ? 2 : 0;
          south[at] = y > 0 ? 2 : 0;
          p[at] = r[at] = 2 * x < mesh.side && 2 * y < mesh.side ? 1 : 0;
          return r[at] * r[at];
        });
  }

  /// Sets w = A p, and returns p'w.
  double multiply() {
    return device_.reduce(
        mesh_.kernel("calc_w", 14, 4), {mesh_.side, mesh_.side}, 0.0, std::plus<>{},
        gpu::read(west_), gpu::read(south_), gpu::read(p_), gpu::update(w_),
        [mesh = mesh_] BSP_KERNEL(std::size_t x, std::size_t y, In west, In south, In p, Out w) {
          const std::size_t at = mesh.cell(x, y);
          const std::size_t above = at + mesh.pitch();
          const std::size_t below = at - mesh.pitch();
          const double outflow =
              (west[at] * (p[at] - p[at - 1])) + (west[at + 1] * (p[at] - p[at + 1])) +
              (south[at] * (p[at] - p[below])) + (south[above] * (p[at] - p[above]));
          w[at] = p[at] + outflow;
          return p[at] * w[at];
        });
  }

  /// Moves u along p, and returns the new r'r.
  double advance(double alpha) {
    return device_.reduce(
        mesh_.kernel("calc_ur", 6, 6), {mesh_.side, mesh_.side}, 0.0, std::plus<>{}, gpu::read(p_),
        gpu::read(w_), gpu::update(u_), gpu::update(r_),
        [mesh = mesh_, alpha] BSP_KERNEL(std::size_t x, std::size_t y, In p, In w, Out u, Out r) {
          const std::size_t at = mesh.cell(x, y);
          u[at] += alpha * p[at];
          r[at] -= alpha * w[at];
          return r[at] * r[at];
        });
  }

  void turn(double beta) {
    device_.launch(mesh_.kernel("calc_p", 2, 3), {mesh_.side, mesh_.side}, gpu::read(r_),
                   gpu::update(p_),
                   [mesh = mesh_, beta] BSP_KERNEL(std::size_t x, std::size_t y, In r, Out p) {
                     const std::size_t at = mesh.cell(x, y);
                     p[at] = r[at] + (beta * p[at]);
                   });
  }

 private:
  gpu::Device& device_;
  Mesh mesh_;
  /// The conductance of two of each cell's faces.
  Field west_{device_, mesh_.size()};
  Field south_{device_, mesh_.size()};
  Field u_{device_, mesh_.size()};
  Field r_{device_, mesh_.size()};
  Field p_{device_, mesh_.size()};
  Field w_{device_, mesh_.size()};
};

void solve(bsp::World& world, Mesh mesh, int iterations) {
  gpu::Device device(world, {.backend = bsp::Backend::emulated});
  Solver solver(device, mesh);
  double rr = solver.start();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const double old_rr = rr;
    rr = solver.advance(rr / solver.multiply());
    solver.turn(rr / old_rr);
    world.sync("iteration");
  }
  if (world.rank() == 0) world.log("squared residual ", rr);
}

}  // namespace

int main(int argc, char** argv) {
  const Arguments arguments(argc, argv);
  bsp::Environment environment;
  environment.spawn([&](bsp::World& world) {
    solve(world, {static_cast<std::size_t>(arguments.get("--n", 256))},
          arguments.get("--iterations", 4));
  });
}
