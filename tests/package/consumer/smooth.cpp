#include <numeric>

#include <bsp/gpu/gpu.hpp>

void smooth(bsp::World& world) {
  constexpr std::size_t n = 6;
  bsp::gpu::Device device(world);
  bsp::gpu::Array<double> u(device, n), v(device, n);
  const auto values = u.host_overwrite();
  std::iota(values.begin(), values.end(), 0.5);
  device.launch({.name = "smooth", .flops = 2.0 * n, .bytes = 16.0 * n}, n - 2, bsp::gpu::read(u),
                bsp::gpu::update(v),
                [] BSP_KERNEL(std::size_t i, bsp::gpu::View<const double> a,
                              bsp::gpu::View<double> b) { b[i + 1] = 0.5 * (a[i] + a[i + 2]); });
  v.put(world.next_rank(), 0, v.slice(n - 2, 1));
  world.sync();
  world.log_once("last ", v.host_read()[0]);
}

int main(int argc, char** argv) {
  bsp::Environment(argc, argv).spawn(smooth);
}
