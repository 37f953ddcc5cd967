#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include <bsp/gpu/kernel.hpp>
#include <bsp/gpu/view.hpp>

// What a launch's template and the compiled code tell each other.
namespace bsp::detail {

class DeviceMemory;

enum class Intent : std::uint8_t { read, update, overwrite };

struct DeviceAccess {
  DeviceMemory* memory;
  std::size_t first;
  std::size_t count;
  Intent intent;
  /// Set for the dispatch: where element `first` lies on the device.
  std::byte* data = nullptr;
};

/// A reduction's order is fixed by these two, and so is the same on every device.
inline constexpr unsigned reducing_threads = 256;
inline constexpr unsigned most_reducing_blocks = 1024;

struct Dispatch {
  gpu::Stream stream = nullptr;
  gpu::Shape items{};
  gpu::Shape block{};
  /// For a reduction: room for a value from each block, of which the first becomes the result, and
  /// a counter that is 0 before and after.
  unsigned block_count = 0;
  std::byte* partials = nullptr;
  unsigned* finished_count = nullptr;
  /// The template replaces it by the true number, if it is above 0.
  int registers = 0;
  /// The template sets it unless it has given the kernel to `stream`.
  std::function<void()> on_host{};
};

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

template <int Dimensions>
BSP_KERNEL gpu::Shape item_at(std::size_t place, [[maybe_unused]] gpu::Shape items) {
  if constexpr (Dimensions == 1) {
    return {place, 0, 0};
  } else {
    return {place % items.x, place / items.x % items.y, place / items.x / items.y};
  }
}

}  // namespace bsp::detail
