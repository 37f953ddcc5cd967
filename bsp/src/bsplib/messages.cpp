#include "bsplib/messages.hpp"

#include <bsp/core/error.hpp>

#include "core/system.hpp"

namespace bsp::bsplib {

using namespace detail;

namespace {
constexpr std::size_t alignment = alignof(std::max_align_t);
}

Messages::Messages(World& world)
    : queue_(world, ContainerKind::encoded_queue, describe_type<Message>(),
             std::source_location::current()) {}

void Messages::send(int rank, const void* tag, Bytes payload) {
  if (tag == nullptr && tag_bytes_ > 0) throw UsageError("the tag is NULL, but its size is not 0");
  const std::size_t size_bytes = tag_bytes_ + payload.size();
  std::byte* message = queue_.send_encoded(rank, size_bytes, size_bytes);
  copy_bytes(copy_bytes(message, {static_cast<const std::byte*>(tag), tag_bytes_}), payload);
}

void Messages::receive() {
  count_ = queue_.pending();
  had_messages_ = count_ > 0;
  unread_ = Decoder(queue_.receive());
  unread_tag_bytes_ = tag_bytes_;
  std::size_t size_bytes = 0;
  for (Decoder all = unread_; !all.done();) size_bytes += all.message().size();
  payload_bytes_ = size_bytes - (count_ * tag_bytes_);
  most_copied_bytes_ = size_bytes + (2 * count_ * alignment);
  copies_.clear();
  if (!had_messages_) copies_.trim();
}

std::optional<Messages::Message> Messages::peek() const {
  if (count_ == 0) return std::nullopt;
  const Bytes bytes = Decoder(unread_).message();
  return Message{bytes.first(unread_tag_bytes_), bytes.subspan(unread_tag_bytes_)};
}

std::optional<Messages::Message> Messages::take() {
  const std::optional<Message> message = peek();
  if (!message) return std::nullopt;
  unread_.message();
  --count_;
  payload_bytes_ -= message->payload.size();
  return message;
}

void* Messages::aligned(Bytes part) {
  copies_.reserve(most_copied_bytes_);
  std::byte* copy = copies_.extend(round_up(part.size(), alignment));
  copy_bytes(copy, part);
  return copy;
}

}  // namespace bsp::bsplib
