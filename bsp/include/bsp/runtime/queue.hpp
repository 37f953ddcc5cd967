#pragma once

#include <cstddef>
#include <source_location>
#include <span>
#include <vector>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>

namespace bsp {

/// A message queue on every rank, for when the receiver does not know how much will arrive.
///
///     bsp::Queue<std::string> queue(world);
///     queue.send(0, "hello from " + std::to_string(world.rank()));
///     world.sync();
///     for (const std::string& text : queue.receive()) world.log(text);
///
/// Messages arrive in the next sync, in order of source rank and then of sending, and stay queued
/// behind earlier ones until they are received.
///
/// T is Sendable, or a `std::string`, `std::vector`, pair or tuple of types that a Queue can carry.
/// The headers in `interop/` add Eigen's matrices and types that Boost.Serialization can write.
/// Every rank must construct a World's containers in the same order, between the same two syncs;
/// construction does not communicate. A Queue can be moved but not copied.
template <class T>
class Queue {
 public:
  /// Makes an empty queue on this rank. Messages can be sent to it at once.
  explicit Queue(World& world, std::source_location location = std::source_location::current())
      : handle_(world,
                Sendable<T> ? detail::ContainerKind::queue : detail::ContainerKind::encoded_queue,
                detail::describe_type<T>(), location) {}

  /// Sends `value` as one message to `rank`'s queue, at the next sync. It is copied at the call.
  /// Throws UsageError if there is no such rank.
  ///
  /// Cost: the bytes of the value towards h; the lengths of strings and vectors are not counted.
  void send(int rank, const T& value) {
    if constexpr (Sendable<T>) {
      handle_.send_one(rank, value);
    } else {
      detail::SizeCounter sizes;
      detail::encode(value, sizes);
      detail::Encoder encoder{handle_.send_encoded(rank, sizes.size_bytes, sizes.payload_bytes),
                              sizes.archives.data()};
      detail::encode(value, encoder);
    }
  }
  /// Likewise sends each of `values` as one message, in their order.
  void send(int rank, std::span<const T> values) {
    if constexpr (Sendable<T>) {
      handle_.send(rank, std::as_bytes(values));
    } else {
      for (const T& value : values) send(rank, value);
    }
  }

  /// The number of messages that have arrived on this rank and have not been received yet.
  [[nodiscard]] std::size_t pending() const { return handle_.pending(); }

  /// Removes all pending messages from this rank's queue and returns them. Does not wait or
  /// communicate. The Queue owns the span's memory, which stays valid, through sends and syncs,
  /// until the next `receive`.
  std::span<T> receive() {
    const detail::MutableBytes bytes = handle_.receive();
    if constexpr (Sendable<T>) {
      return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
    } else {
      decoded_.clear();
      for (detail::Decoder decoder(bytes); !decoder.done();) {
        detail::Decoder message(decoder.message());
        decoded_.push_back(detail::decode<T>(message));
      }
      return decoded_;
    }
  }

  /// The rank that sent the message at index `place` of the span from the last `receive`. Throws
  /// UsageError if `place` is out of range.
  [[nodiscard]] int sender(std::size_t place) const { return handle_.sender(place); }

 private:
  detail::QueueHandle handle_;
  std::vector<T> decoded_;
};

}  // namespace bsp
