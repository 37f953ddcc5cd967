#pragma once

#include <bsp/gpu/gpu.hpp>
#include <bsp/grid/field_view.hpp>

// nvcc allows no kernel inside a test's body.
namespace test {

namespace gpu = bsp::gpu;
using Values = gpu::Array<double>;

/// On the GPU, if there is one and the kernels here were compiled for it.
[[nodiscard]] gpu::Device make_device(bsp::World& world, const gpu::DeviceOptions& options = {});

/// values[i] = start + i.
void count_up(gpu::Device& device, gpu::Access<double> values, double start);
void add(gpu::Device& device, gpu::Access<double> values, double term);
/// b[i + 1] = the mean of a[i] and a[i + 2].
void smooth(gpu::Device& device, const Values& a, Values& b);
[[nodiscard]] double sum(gpu::Device& device, gpu::Access<const double> values);

/// Sets each item's element, x fastest, to x + 1000 y + 1e6 z.
void write_coordinates(gpu::Device& device, Values& values, gpu::Extent<2> items);
void write_coordinates(gpu::Device& device, Values& values, gpu::Extent<3> items);
/// The largest of the same.
[[nodiscard]] long largest_coordinates(gpu::Device& device, gpu::Extent<3> items);

/// Adds 1 to each item's element, x fastest. With one plane, the launch has two dimensions.
void count_visits(gpu::Device& device, Values& visits, gpu::Extent<3> items);

/// next(i, j, k) = now(i - 1, j, k) + now(i, j, k + 1) on `owned`. Both hold the points of
/// `ghosted`.
void add_neighbours(gpu::Device& device, const bsp::Box<3>& owned, const bsp::Box<3>& ghosted,
                    const Values& now, Values& next);

/// next(i, j, k) += now(i - 1, j, k) + now(i, j, k + 1) on the grid's interior, or on its boundary.
void add_neighbours(gpu::Device& device, const bsp::Grid<3>& grid, bool on_boundary,
                    const gpu::Field<double, 3>& now, gpu::Field<double, 3>& next);
/// The sum of a field over a box.
[[nodiscard]] double sum(gpu::Device& device, const gpu::Field<double, 2>& field,
                         const bsp::Box<2>& box);

/// The order of its operands matters.
struct DoubleAndAdd {
  constexpr double operator()(double value, double ghost) const { return (2 * value) + ghost; }
};
void reduce_ghosts(const bsp::Grid<3>& grid, gpu::Field<double, 3>& field);
void reduce_ghosts(gpu::Particles<2>& particles, const gpu::Property<double>& property);
/// Adds `step` to each coordinate of the owned particles.
void move(gpu::Device& device, gpu::Particles<2>& particles, double step);

/// Counts i modulo the number of bins, for all i below `count`.
void count_into(gpu::Device& device, std::size_t count, gpu::Array<int>& bins, bool is_atomic);
/// values[i + 1] = values[i] + 1, or the same from the right.
void chain(gpu::Device& device, Values& values, bool from_left);
/// Adds the left neighbour to each point of `box`, in place.
void smear(gpu::Device& device, gpu::Field<double, 2>& field, const bsp::Box<2>& box);

/// What `count` threads, numbered from 1, leave by each atomic operation.
struct AtomicResults {
  double sum;
  float least;
  long most;
  unsigned last;
  /// The sum of what each exchange has found in `last`.
  std::size_t replaced;
  /// Incremented in a loop of compare and exchange.
  int counted;
};
[[nodiscard]] AtomicResults use_all_atomics(gpu::Device& device, std::size_t count);
/// Threads 2 i and 2 i + 1 set the two members of element i to their numbers.
void write_members(gpu::Device& device, gpu::Array<std::array<int, 2>>& pairs);

/// Writes one element only, as the kernel "poke".
void poke(gpu::Device& device, gpu::Access<double> values, std::size_t index,
          gpu::Kernel kernel = {.name = "poke"});

}  // namespace test
