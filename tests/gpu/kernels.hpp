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

/// Writes one element only, as the kernel "poke".
void poke(gpu::Device& device, gpu::Access<double> values, std::size_t index,
          gpu::Kernel kernel = {.name = "poke"});

}  // namespace test
