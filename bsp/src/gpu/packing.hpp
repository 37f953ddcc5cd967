#pragma once

#include <bsp/gpu/detail/device_elements.hpp>

#include "gpu/device_queue.hpp"

// Moves scattered elements of arrays between the device and the host, in few kernels and copies.
namespace bsp::detail {

struct ScatteredElements {
  /// The device address of the array's first element.
  std::byte* array;
  std::size_t element_bytes;
  Selection places;
  /// For the ledger: the kernel that has written them.
  std::string kernel{};

  [[nodiscard]] std::size_t size_bytes() const { return places.count * element_bytes; }
};

/// Queues a copy of the elements to pinned staging memory. All that are asked for with no other
/// work in between go together. The result is valid in the completions of the next wait.
[[nodiscard]] std::shared_ptr<const Bytes> gather_to_host(DeviceQueue& queue,
                                                          ScatteredElements elements);
/// Queues a copy of `values`, which lie in pinned staging memory, to the elements.
void scatter_to_device(DeviceQueue& queue, Bytes values, const ScatteredElements& elements);

}  // namespace bsp::detail
