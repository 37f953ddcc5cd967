#pragma once

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/detail/handle.hpp>

namespace bsp::detail {

/// The type-erased implementation of Queue.
class QueueHandle : public Handle {
 public:
  using Handle::Handle;

  template <class T>
  void send_one(int rank, const T& value) {
    for (;; prepare_send(rank)) {
      StreamTail& tail = endpoint().writes.first_probe(rank);
      if (tail.is_ready_for(rank)) [[likely]] {
        tail.cursor = store_in_stream(tail.cursor, value);
        return;
      }
    }
  }

  void send(int rank, Bytes values);
  /// Appends one serialized message for `rank`, and returns where the caller must write its
  /// `size_bytes`. Of those, `payload_bytes` count towards h.
  [[nodiscard]] std::byte* send_encoded(int rank, std::size_t size_bytes,
                                        std::size_t payload_bytes);
  [[nodiscard]] std::size_t pending() const;
  [[nodiscard]] int sender(std::size_t message) const;
  MutableBytes receive();

 private:
  [[gnu::cold]] void prepare_send(int rank);
};

}  // namespace bsp::detail
