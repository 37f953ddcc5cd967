#pragma once

#include <optional>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>

#include "core/buffer.hpp"

namespace bsp::bsplib {

/// BSPlib's message passing (bsp_send, bsp_move). A message has a tag and a payload, and can be
/// read only in the superstep after the one in which it was sent.
class Messages {
 public:
  struct Message {
    detail::Bytes tag;
    detail::Bytes payload;
  };

  explicit Messages(World& world);

  /// Sets the tag size for the next superstep on, and returns the previous setting.
  std::size_t set_tag_size(std::size_t size_bytes) {
    return std::exchange(next_tag_bytes_, size_bytes);
  }
  [[nodiscard]] std::size_t tag_bytes() const { return tag_bytes_; }
  [[nodiscard]] std::size_t next_tag_bytes() const { return next_tag_bytes_; }

  void send(int rank, const void* tag, detail::Bytes payload);
  /// Call this after each sync. It replaces the unread messages by those that have just arrived.
  void begin_superstep() {
    if (had_messages_ || queue_.pending() > 0) receive();
    tag_bytes_ = next_tag_bytes_;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t payload_bytes() const { return payload_bytes_; }
  [[nodiscard]] std::optional<Message> peek() const;
  std::optional<Message> take();
  /// Returns a copy of `part` that is aligned for any type and is valid until the next sync.
  [[nodiscard]] void* aligned(detail::Bytes part);

 private:
  void receive();

  detail::QueueHandle queue_;
  std::size_t tag_bytes_ = 0;
  std::size_t next_tag_bytes_ = 0;
  bool had_messages_ = false;

  detail::Decoder unread_{{}};
  std::size_t unread_tag_bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t payload_bytes_ = 0;
  /// The space that `aligned` needs for all of this superstep's messages. It is reserved at once,
  /// so that earlier copies do not move.
  std::size_t most_copied_bytes_ = 0;
  detail::Buffer copies_;
};

}  // namespace bsp::bsplib
