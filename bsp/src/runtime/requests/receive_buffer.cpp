#include "runtime/requests/receive_buffer.hpp"

#include <utility>

namespace bsp::detail {

std::byte* ReceiveBuffer::make_room(std::size_t size_bytes, Transport* transport) {
  arrived_.reserve(arrived_.bytes().size() + size_bytes, transport);
  return arrived_.bytes().data() + arrived_.bytes().size();
}

void ReceiveBuffer::add(int source, Bytes messages, std::size_t count) {
  std::byte* room = make_room(messages.size(), nullptr);
  if (room != messages.data()) copy_bytes(room, messages);
  arrived_.set_size(arrived_.bytes().size() + messages.size());
  recent_bytes_ = std::max(recent_bytes_, arrived_.bytes().size());

  if (arrived_runs_.empty() || arrived_runs_.back().rank != source)
    arrived_runs_.push_back({source, pending_count()});
  arrived_runs_.back().end += count;
}

MutableBytes ReceiveBuffer::receive() {
  std::swap(received_, arrived_);
  arrived_.set_size(0);
  received_runs_.swap(arrived_runs_);
  arrived_runs_.clear();
  return received_.bytes();
}

int ReceiveBuffer::sender(std::size_t message) const {
  return std::ranges::upper_bound(received_runs_, message, {}, &Run::end)->rank;
}

void ReceiveBuffer::trim() {
  const std::size_t needed_bytes = std::exchange(recent_bytes_, arrived_.bytes().size());
  for (Storage* storage : {&arrived_, &received_}) {
    if (storage->capacity_bytes() > (2 * needed_bytes) + Buffer::idle_bytes)
      storage->shrink_to_fit();
  }
}

void ReceiveBuffer::release() noexcept {
  arrived_.release();
  received_.release();
}

}  // namespace bsp::detail
