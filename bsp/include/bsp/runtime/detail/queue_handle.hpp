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
    if (Lane* lane = endpoint().writes.ready(rank)) [[likely]] {
      lane->cursor = store(lane->cursor, value);
    } else {
      send(rank, bytes_of(T(value)));
    }
  }

  void send(int rank, Bytes values);
  [[nodiscard]] std::size_t pending_bytes() const;
  MutableBytes receive();
};

}  // namespace bsp::detail
