// Heat spreads from one point of a periodic square, on a GPU or on the emulated device.
#include <string>

#include <bsp/gpu/gpu.hpp>

namespace gpu = bsp::gpu;
using bsp::Index;

gpu::Kernel stencil(const char* name, std::size_t size) {
  const auto points = static_cast<double>(size);
  return {.name = name, .flops = 5 * points, .bytes = 16 * points};
}

void diffuse(bsp::World& world, Index n) {
  gpu::Device device(world);
  const bsp::Grid<2> grid(world, n, {.periodic = true});
  gpu::Field<double, 2> u(device, grid), next(device, grid);
  if (grid.owned().contains({0, 0})) u.host_update()(0, 0) = 1;

  const auto update = [] BSP_KERNEL(Index i, Index j, gpu::FieldView<const double, 2> a,
                                    gpu::FieldView<double, 2> b) {
    b(i, j) = 0.2 * (a(i, j) + a(i - 1, j) + a(i + 1, j) + a(i, j - 1) + a(i, j + 1));
  };
  const gpu::Kernel interior = stencil("interior", grid.interior().size());
  const gpu::Kernel boundary = stencil("boundary", grid.owned().size() - grid.interior().size());
  for (int step = 0; step < 10; ++step) {
    bsp::Pending<void> ghosts = grid.start_fill_ghosts(u, "halo");
    device.launch(interior, grid.interior(), gpu::read(u), gpu::update(next), update);
    ghosts.wait();
    device.launch(boundary, grid.boundary(), gpu::read(u), gpu::update(next), update);
    std::swap(u, next);
  }
  if (grid.owned().contains({0, 0})) world.log("peak ", u.host_read()(0, 0));
}

int main(int argc, char** argv) {
  bsp::Environment env(argc, argv);
  const auto n = static_cast<Index>(argc > 1 ? std::stod(argv[1]) : 256);
  env.spawn([n](bsp::World& world) { diffuse(world, n); });
}
