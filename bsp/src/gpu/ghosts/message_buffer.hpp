#pragma once

#include "gpu/device_queue.hpp"

namespace bsp::detail {

/// Room for messages on the device, and for their copy on the host. Each side is allocated when it
/// is first asked for, and loses its contents when it has to grow.
class MessageBuffer {
 public:
  [[nodiscard]] const Allocation& on_device(DeviceQueue& queue, std::size_t size_bytes) {
    return device_.reserve(queue, size_bytes, [&](std::size_t room_bytes) {
      return queue.allocate(room_bytes, "the buffer for ghosts");
    });
  }
  [[nodiscard]] const Allocation& on_host(DeviceQueue& queue, std::size_t size_bytes) {
    return host_.reserve(queue, size_bytes,
                         [&](std::size_t room_bytes) { return queue.allocate_pinned(room_bytes); });
  }

 private:
  struct Side {
    Allocation block;
    std::size_t room_bytes = 0;

    template <class Allocate>
    const Allocation& reserve(DeviceQueue& queue, std::size_t size_bytes, Allocate allocate) {
      if (size_bytes <= room_bytes) return block;
      const std::size_t wanted_bytes = room_to_grow(room_bytes, size_bytes);
      queue.release_later(std::exchange(block, allocate(wanted_bytes)));
      room_bytes = wanted_bytes;
      return block;
    }
  };

  Side device_;
  Side host_;
};

}  // namespace bsp::detail
