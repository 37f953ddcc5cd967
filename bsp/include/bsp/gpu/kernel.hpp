#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name

namespace bsp::gpu {

/// A `cudaStream_t`. It is null on the emulated device, whose memory the host can access directly.
using Stream = CUstream_st*;

/// Sizes along three axes. Neighbouring threads differ in x.
struct Shape {
  /// The size along the axis that runs fastest. The default of 0 means that no shape is given.
  std::size_t x = 0;
  /// The size along the second axis, which is 1 in one dimension.
  std::size_t y = 1;
  /// The size along the third axis, which is 1 in one or two dimensions.
  std::size_t z = 1;
};

/// The work items of a launch: `n`, `{nx, ny}` or `{nx, ny, nz}`.
template <int Dimensions>
struct Extent : Shape {
  /// Takes one size for each dimension, of any integer type.
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) == Dimensions)
  Extent(Sizes... sizes) : Shape{static_cast<std::size_t>(sizes)...} {}
};

/// Describes a launch, for error messages, the ledger and the GPU cost model.
///
///     bsp::gpu::Array<double> x(device, 1000);
///     const bsp::gpu::Kernel scale{.name = "scale", .flops = 1000, .bytes = 16 * 1000};
///     device.launch(scale, x.size(), bsp::gpu::update(x),
///                   [] BSP_KERNEL(std::size_t i, bsp::gpu::View<double> v) { v[i] *= 2; });
///
/// Every field is optional, and only `block` changes how the kernel runs. A launch throws
/// UsageError if a field is out of range.
///
/// Inside a template, an old nvcc such as 12.1 rejects `{.name = ...}` as an argument; make it a
/// variable first.
struct Kernel {
  /// The name in messages and in the ledger. The text must stay valid until the launch call
  /// returns.
  std::string_view name = "kernel";
  /// The flops of the whole launch.
  double flops = 0;
  /// The traffic of the whole launch to and from device memory.
  double bytes = 0;
  /// The shape of a thread block: at most 1,024 threads, and 64 along z. By default bsp chooses one
  /// of 256 threads, and in a launch of 2^22 items or more, with at least 128 along x and 32 along
  /// y, gives each thread two rows. `reduce` ignores it and uses 256.
  Shape block{};
  /// The fraction of a warp's lanes that stay active through its branches; above 0 and at most 1.
  double branch_efficiency = 1;
  /// The distance, in elements, between the accesses of neighbouring threads. 1 is fully coalesced.
  std::size_t stride = 1;
  /// Registers per thread. On a real GPU, `launch` and `reduce` record the compiled kernel's count.
  int registers = 32;
  /// For `submit`, where bsp cannot see the launch: the shared memory of one block.
  std::size_t shared_bytes = 0;
  /// For `submit`: the work items of the whole launch.
  Shape items{};
  /// For `submit`: the work items of one block. By default there is one for each of its threads.
  Shape tile{};
};

}  // namespace bsp::gpu
