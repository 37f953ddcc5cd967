#pragma once

#include <cstddef>
#include <source_location>
#include <span>

#include <bsp/runtime/detail/queue_handle.hpp>

namespace bsp {

/// An inbox on every rank. Messages arrive at a sync, in order of source rank and of sending, and
/// wait behind the earlier ones until they are received.
/// Every rank makes a World's containers in the same order; making one does not communicate.
template <class T>
class Queue {
 public:
  explicit Queue(World& world, std::source_location location = std::source_location::current())
      : handle_(world, detail::ContainerKind::queue, detail::element_type<T>(), location) {}

  /// Each value is one message, and is copied now. Throws UsageError if there is no such rank.
  /// Cost: the bytes of the values towards h.
  void send(int rank, const T& value) { handle_.send_one(rank, value); }
  void send(int rank, std::span<const T> values) { handle_.send(rank, std::as_bytes(values)); }

  /// How many messages have arrived and not been received.
  [[nodiscard]] std::size_t pending() const { return handle_.pending_bytes() / sizeof(T); }

  /// Takes them all. The span stays valid, through sends and syncs, until the next `receive`.
  std::span<T> receive() {
    const detail::MutableBytes bytes = handle_.receive();
    return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
  }

 private:
  detail::QueueHandle handle_;
};

}  // namespace bsp
