#pragma once

#include <optional>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>

#include "core/buffer.hpp"

namespace bsp::bsplib {

/// Messages with tags, which can be read in one superstep only.
class Messages {
 public:
  struct Message {
    detail::Bytes tag;
    detail::Bytes payload;
  };

  explicit Messages(World& world);

  /// Returns the size that was set before.
  std::size_t set_tag_size(std::size_t size_bytes) {
    return std::exchange(next_tag_bytes_, size_bytes);
  }
  [[nodiscard]] std::size_t tag_bytes() const { return tag_bytes_; }
  [[nodiscard]] std::size_t next_tag_bytes() const { return next_tag_bytes_; }

  void send(int rank, const void* tag, detail::Bytes payload);
  /// After a sync.
  void begin_superstep() {
    if (may_have_mail_ || queue_.pending() > 0) receive();
    tag_bytes_ = next_tag_bytes_;
  }

  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t payload_bytes() const { return payload_bytes_; }
  [[nodiscard]] std::optional<Message> peek() const;
  std::optional<Message> take();
  /// A copy that is aligned for any type, and lasts until the next sync.
  [[nodiscard]] void* aligned(detail::Bytes part);

 private:
  void receive();

  detail::QueueHandle queue_;
  std::size_t tag_bytes_ = 0;
  std::size_t next_tag_bytes_ = 0;
  bool may_have_mail_ = false;

  detail::Decoder unread_{{}};
  std::size_t unread_tag_bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t payload_bytes_ = 0;
  /// What `aligned` would need for all of this superstep's messages.
  std::size_t most_copied_bytes_ = 0;
  detail::Buffer copies_;
};

}  // namespace bsp::bsplib
