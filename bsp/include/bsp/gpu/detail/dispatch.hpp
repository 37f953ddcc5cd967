#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <bsp/core/function_ref.hpp>
#include <bsp/gpu/kernel.hpp>
#include <bsp/gpu/view.hpp>

// The data passed between the launch templates and the compiled part of gpu::Device.
namespace bsp::detail {

class DeviceMemory;
class DeviceQueue;

enum class AccessMode : std::uint8_t { read, update, overwrite };

struct DeviceAccess {
  DeviceMemory* memory;
  std::size_t first;
  std::size_t count;
  AccessMode intent;
  /// The device address of element `first`. It is set just before the dispatch.
  std::byte* data = nullptr;
};

/// These two constants fix a reduction's order of combination, so it is the same on every device.
inline constexpr unsigned reducing_threads = 256;
inline constexpr unsigned most_reducing_blocks = 1024;

/// Runs the threads of `count` items, which follow each other along x from `first` on.
using RunRow = FunctionRef<void(gpu::Shape first, std::size_t count)>;
/// Has the emulated device run the items whose linear indices go from `first` up to `end`, in an
/// order of its choice.
using RunItems = FunctionRef<void(std::size_t first, std::size_t end, RunRow)>;

struct Dispatch {
  DeviceQueue* queue = nullptr;
  gpu::Stream stream = nullptr;
  gpu::Shape items{};
  gpu::Shape block{};
  /// How many consecutive items along y one thread takes: 1 or 2.
  unsigned rows_per_thread = 1;
  /// For a reduction: `partials` holds one value for each block, and the first becomes the result.
  /// `finished_count` counts the finished blocks, and is 0 before and after the kernel.
  unsigned block_count = 0;
  std::byte* partials = nullptr;
  unsigned* finished_count = nullptr;
  /// If it is positive, a launch on a GPU replaces it by the compiled kernel's registers per
  /// thread.
  int registers = 0;
  /// The kernel as a host function, for the emulated device. Empty if it was queued on `stream`.
  std::function<void(RunItems)> on_host{};
  /// CUDA's text for why the launch failed, or null.
  const char* failure = nullptr;
};

/// Device memory for the temporary data of one launch. The next launch may overwrite it.
[[nodiscard]] std::byte* workspace(Dispatch& dispatch, std::size_t size_bytes);

template <int Dimensions, class Body, class... Views>
BSP_KERNEL auto call_at(const Body& body, [[maybe_unused]] gpu::Shape at, Views... views) {
  if constexpr (Dimensions == 1) {
    return body(at.x, views...);
  } else if constexpr (Dimensions == 2) {
    return body(at.x, at.y, views...);
  } else {
    return body(at.x, at.y, at.z, views...);
  }
}

/// Converts a linear index to coordinates, with x running fastest.
template <int Dimensions>
BSP_KERNEL gpu::Shape item_at(std::size_t place, [[maybe_unused]] gpu::Shape items) {
  if constexpr (Dimensions == 1) {
    return {place, 0, 0};
  } else {
    return {place % items.x, place / items.x % items.y, place / items.x / items.y};
  }
}

}  // namespace bsp::detail
