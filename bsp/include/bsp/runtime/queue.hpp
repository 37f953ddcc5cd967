#pragma once

#include <cstddef>
#include <source_location>
#include <span>
#include <vector>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>

namespace bsp {

/// An inbox on every rank. Messages arrive at a sync, in order of source rank and of sending, and
/// wait behind the earlier ones until they are received.
/// T is Sendable, or a std::string, std::vector, pair or tuple of what a Queue can carry. The
/// headers in interop/ add what Boost.Serialization can write, and Eigen's matrices. Every rank
/// makes a World's containers in the same order; making one does not communicate.
template <class T>
class Queue {
 public:
  explicit Queue(World& world, std::source_location location = std::source_location::current())
      : handle_(world,
                Sendable<T> ? detail::ContainerKind::queue : detail::ContainerKind::encoded_queue,
                detail::describe_type<T>(), location) {}

  /// Each value is one message, and is copied now. Throws UsageError if there is no such rank.
  /// Cost: the bytes of the values towards h; the lengths of strings and vectors are not counted.
  void send(int rank, const T& value) {
    if constexpr (Sendable<T>) {
      handle_.send_one(rank, value);
    } else {
      detail::Measurer sizes;
      detail::encode(value, sizes);
      detail::Encoder encoder{handle_.send_encoded(rank, sizes.size_bytes, sizes.payload_bytes),
                              sizes.archives.data()};
      detail::encode(value, encoder);
    }
  }
  void send(int rank, std::span<const T> values) {
    if constexpr (Sendable<T>) {
      handle_.send(rank, std::as_bytes(values));
    } else {
      for (const T& value : values) send(rank, value);
    }
  }

  /// How many messages have arrived and not been received.
  [[nodiscard]] std::size_t pending() const { return handle_.pending(); }

  /// Takes them all. The span stays valid, through sends and syncs, until the next `receive`.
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

  /// The rank that sent the message at this place in the last `receive`. Throws UsageError past its
  /// end.
  [[nodiscard]] int sender(std::size_t place) const { return handle_.sender(place); }

 private:
  detail::QueueHandle handle_;
  std::vector<T> decoded_;
};

}  // namespace bsp
