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

void add_neighbours(gpu::Device& device, const bsp::Grid<3>& grid, bool on_boundary,
                    const gpu::Field<double, 3>& now, gpu::Field<double, 3>& next) {
  const auto body = [] BSP_KERNEL(bsp::Index i, bsp::Index j, bsp::Index k,
                                  gpu::FieldView<const double, 3> u, gpu::FieldView<double, 3> v) {
    v(i, j, k) += u(i - 1, j, k) + u(i, j, k + 1);
  };
  if (on_boundary) {
    device.launch({.name = "boundary"}, grid.boundary(), gpu::read(now), gpu::update(next), body);
  } else {
    device.launch({.name = "interior"}, grid.interior(), gpu::read(now), gpu::update(next), body);
  }
}

double sum(gpu::Device& device, const gpu::Field<double, 2>& field, const bsp::Box<2>& box) {
  return device.reduce({.name = "sum"}, box, 0.0, std::plus<>{}, gpu::read(field),
                       [] BSP_KERNEL(bsp::Index i, bsp::Index j,
                                     gpu::FieldView<const double, 2> u) { return u(i, j); });
}

void reduce_ghosts(const bsp::Grid<3>& grid, gpu::Field<double, 3>& field) {
  grid.reduce_ghosts(field, DoubleAndAdd{});
}

void reduce_ghosts(gpu::Particles<2>& particles, const gpu::Property<double>& property) {
  particles.reduce_ghosts(property, DoubleAndAdd{});
}

void move(gpu::Device& device, gpu::Particles<2>& particles, double step) {
  device.launch({.name = "move"}, particles.size(), gpu::update(particles.positions()),
                [step] BSP_KERNEL(std::size_t i, gpu::View<std::array<double, 2>> positions) {
                  for (double& x : positions[i]) x += step;
                });
}

void count_into(gpu::Device& device, std::size_t count, gpu::Array<int>& bins, bool is_atomic) {
  device.launch({.name = "histogram"}, count, gpu::update(bins),
                [is_atomic] BSP_KERNEL(std::size_t i, gpu::View<int> counts) {
                  if (is_atomic) {
                    gpu::atomic_add(counts[i % counts.size()], 1);
                  } else {
                    counts[i % counts.size()] += 1;
                  }
                });
}

void chain(gpu::Device& device, Values& values, bool from_left) {
  device.launch({.name = "chain"}, values.size() - 1, gpu::update(values),
                [from_left] BSP_KERNEL(std::size_t i, Out v) {
                  v[from_left ? i + 1 : i] = v[from_left ? i : i + 1] + 1;
                });
}

void smear(gpu::Device& device, gpu::Field<double, 2>& field, const bsp::Box<2>& box) {
  device.launch({.name = "smear"}, box, gpu::read(field), gpu::update(field),
                [] BSP_KERNEL(bsp::Index i, bsp::Index j, gpu::FieldView<const double, 2> old,
                              gpu::FieldView<double, 2> u) { u(i, j) += old(i, j - 1) + 1; });
}

AtomicResults use_all_atomics(gpu::Device& device, std::size_t count) {
  auto results = gpu::Array<AtomicResults>::local(device, 1);
  device.launch({.name = "atomics"}, count, gpu::update(results),
                [] BSP_KERNEL(std::size_t i, gpu::View<AtomicResults> all) {
                  const auto number = static_cast<unsigned>(i + 1);
                  AtomicResults& shared = all[0];
                  gpu::atomic_add(shared.sum, number);
                  gpu::atomic_min(shared.least, -static_cast<float>(number));
                  gpu::atomic_max(shared.most, number);
                  gpu::atomic_add(shared.replaced, gpu::atomic_exchange(shared.last, number));
                  for (int seen = gpu::atomic_load(shared.counted), expected = -1;
                       seen != expected;) {
                    expected = seen;
                    seen = gpu::atomic_compare_exchange(shared.counted, expected, expected + 1);
                  }
                });
  return results.host_read()[0];
}

void write_members(gpu::Device& device, gpu::Array<std::array<int, 2>>& pairs) {
  device.launch({.name = "members"}, 2 * pairs.size(), gpu::update(pairs),
                [] BSP_KERNEL(std::size_t i, gpu::View<std::array<int, 2>> v) {
                  v[i / 2][i % 2] = static_cast<int>(i);
                });
}

void poke(gpu::Device& device, gpu::Access<double> values, std::size_t index, gpu::Kernel kernel) {
  device.launch(kernel, 1, values, [index] BSP_KERNEL(std::size_t, Out v) { v[index] = 1; });
}

}  // namespace test
