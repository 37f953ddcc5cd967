#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>

struct CUstream_st;  // NOLINT(readability-identifier-naming): CUDA's own name

namespace bsp::gpu {

/// A cudaStream_t. Null on the emulated device, whose pointers the host can follow.
using Stream = CUstream_st*;

/// Sizes along three axes. Neighbouring threads differ in x.
struct Shape {
  std::size_t x = 0;
  std::size_t y = 1;
  std::size_t z = 1;
};

/// The work items of a launch: `n`, `{nx, ny}` or `{nx, ny, nz}`.
template <int Dimensions>
struct Extent : Shape {
  template <std::integral... Sizes>
    requires(sizeof...(Sizes) == Dimensions)
  Extent(Sizes... sizes) : Shape{static_cast<std::size_t>(sizes)...} {}
};

/// What the ledger is to say of a launch. Only `block` changes how it runs.
struct Kernel {
  std::string_view name = "kernel";
  /// Of the whole launch; `bytes` is its traffic with the device's memory.
  double flops = 0;
  double bytes = 0;
  /// The threads of a block, at most 1,024. Default: 256, as 32 x 8 or 32 x 4 x 2 where it suits.
  Shape block{};
  /// The share of a warp's lanes that its branches leave active.
  double branch_efficiency = 1;
  /// The elements from one thread's access to its neighbour's.
  std::size_t stride = 1;
  /// Of a thread. A real GPU knows better, for `launch` and `reduce`.
  int registers = 32;
  /// For `submit`: a block's shared memory, all work items, and those of one block.
  std::size_t shared_bytes = 0;
  Shape items{};
  Shape tile{};
};

}  // namespace bsp::gpu
