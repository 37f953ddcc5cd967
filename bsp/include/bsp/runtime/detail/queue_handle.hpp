#pragma once

#include <bsp/core/bytes.hpp>
#include <bsp/runtime/detail/handle.hpp>

namespace bsp::detail {

/// A Queue without its element type.
class QueueHandle : public Handle {
 public:
  using Handle::Handle;

  template <class T>
  void send_one(int rank, const T& value) {
    for (;; prepare_send(rank)) {
      Lane& lane = endpoint().writes.first_probe(rank);
      if (lane.is_ready_for(rank)) [[likely]] {
        lane.cursor = store_in_stream(lane.cursor, value);
        return;
      }
    }
  }

  void send(int rank, Bytes values);
  /// Adds one message of an encoded queue, and returns the place for its encoding.
  [[nodiscard]] std::byte* send_encoded(int rank, std::size_t size_bytes,
                                        std::size_t payload_bytes);
  [[nodiscard]] std::size_t pending() const;
  [[nodiscard]] int sender(std::size_t message) const;
  MutableBytes receive();

 private:
  [[gnu::cold]] void prepare_send(int rank);
};

}  // namespace bsp::detail
