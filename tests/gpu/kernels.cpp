#include "gpu/kernels.hpp"

namespace test {
namespace {

using In = gpu::View<const double>;
using Out = gpu::View<double>;

BSP_KERNEL long code_of(std::size_t x, std::size_t y, std::size_t z) {
  return static_cast<long>(x + (1000 * y) + (1'000'000 * z));
}

struct Larger {
  BSP_KERNEL long operator()(long left, long right) const { return left < right ? right : left; }
};

}  // namespace

gpu::Device make_device(bsp::World& world, const gpu::DeviceOptions& options) {
  return gpu::Device(world, options);
}

void count_up(gpu::Device& device, gpu::Access<double> values, double start) {
  device.launch(
      {.name = "count up"}, values.raw.count, values,
      [start] BSP_KERNEL(std::size_t i, Out v) { v[i] = start + static_cast<double>(i); });
}

void add(gpu::Device& device, gpu::Access<double> values, double term) {
  device.launch({.name = "add"}, values.raw.count, values,
                [term] BSP_KERNEL(std::size_t i, Out v) { v[i] += term; });
}

void smooth(gpu::Device& device, const Values& a, Values& b) {
  const auto n = static_cast<double>(a.size());
  device.launch({.name = "smooth", .flops = 2 * n, .bytes = 16 * n}, a.size() - 2, gpu::read(a),
                gpu::update(b),
                [] BSP_KERNEL(std::size_t i, In u, Out v) { v[i + 1] = 0.5 * (u[i] + u[i + 2]); });
}

double sum(gpu::Device& device, gpu::Access<const double> values) {
  return device.reduce({.name = "sum"}, values.raw.count, 0.0, std::plus<>{}, values,
                       [] BSP_KERNEL(std::size_t i, In v) { return v[i]; });
}

void write_coordinates(gpu::Device& device, Values& values, gpu::Extent<2> items) {
  device.launch({.name = "plane"}, items, gpu::overwrite(values),
                [items] BSP_KERNEL(std::size_t x, std::size_t y, Out v) {
                  v[(y * items.x) + x] = static_cast<double>(code_of(x, y, 0));
                });
}

void write_coordinates(gpu::Device& device, Values& values, gpu::Extent<3> items) {
  device.launch({.name = "box"}, items, gpu::overwrite(values),
                [items] BSP_KERNEL(std::size_t x, std::size_t y, std::size_t z, Out v) {
                  v[(((z * items.y) + y) * items.x) + x] = static_cast<double>(code_of(x, y, z));
                });
}

long largest_coordinates(gpu::Device& device, gpu::Extent<3> items) {
  return device.reduce(
      {.name = "largest"}, items, -1L, Larger{},
      [] BSP_KERNEL(std::size_t x, std::size_t y, std::size_t z) { return code_of(x, y, z); });
}

void count_visits(gpu::Device& device, Values& visits, gpu::Extent<3> items) {
  if (items.z == 1) {
    device.launch(
        {.name = "visit plane"}, {items.x, items.y}, gpu::update(visits),
        [items] BSP_KERNEL(std::size_t x, std::size_t y, Out v) { v[(y * items.x) + x] += 1; });
  } else {
    device.launch({.name = "visit box"}, items, gpu::update(visits),
                  [items] BSP_KERNEL(std::size_t x, std::size_t y, std::size_t z, Out v) {
                    v[(((z * items.y) + y) * items.x) + x] += 1;
                  });
  }
}

void add_neighbours(gpu::Device& device, const bsp::Box<3>& owned, const bsp::Box<3>& ghosted,
                    const Values& now, Values& next) {
  device.launch(
      {.name = "add neighbours"}, {owned.extent(2), owned.extent(1), owned.extent(0)},
      gpu::read(now), gpu::update(next),
      [owned, ghosted] BSP_KERNEL(std::size_t x, std::size_t y, std::size_t z, In in, Out out) {
        const bsp::FieldView u(in.data(), ghosted);
        const bsp::Index i = owned.first[0] + static_cast<bsp::Index>(z);
        const bsp::Index j = owned.first[1] + static_cast<bsp::Index>(y);
        const bsp::Index k = owned.first[2] + static_cast<bsp::Index>(x);
        bsp::FieldView(out.data(), ghosted)(i, j, k) = u(i - 1, j, k) + u(i, j, k + 1);
      });
}

void poke(gpu::Device& device, gpu::Access<double> values, std::size_t index, gpu::Kernel kernel) {
  device.launch(kernel, 1, values, [index] BSP_KERNEL(std::size_t, Out v) { v[index] = 1; });
}

}  // namespace test
