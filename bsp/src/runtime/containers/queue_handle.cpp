#include <fmt/format.h>

#include <bsp/runtime/detail/codec.hpp>
#include <bsp/runtime/detail/queue_handle.hpp>

#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {

void QueueHandle::send(int rank, Bytes values) {
  Container& queue = container_for_request(rank, "send");
  if (values.empty()) return;
  Stream& stream = queue.requests->outbox().writes_to(queue, rank);
  copy_bytes(stream.append_long(values.size(), values.size(), 1), values);
}

void QueueHandle::prepare_send(int rank) {
  Container& queue = container_for_request(rank, "send");
  queue.requests->outbox().writes_to(queue, rank);
}

std::byte* QueueHandle::send_encoded(int rank, std::size_t size_bytes, std::size_t payload_bytes) {
  Container& queue = container_for_request(rank, "send");
  SizeCounter frame;
  frame.length(payload_bytes);
  frame.length(size_bytes);
  Stream& stream = queue.requests->outbox().writes_to(queue, rank);
  Encoder encoder{stream.append_long(frame.size_bytes + size_bytes, payload_bytes, 1)};
  encoder.length(payload_bytes);
  encoder.length(size_bytes);
  return encoder.end;
}

std::size_t QueueHandle::pending() const {
  return container("pending").receive_buffer.pending_count();
}

int QueueHandle::sender(std::size_t message) const {
  const Container& queue = container("sender");
  if (message >= queue.receive_buffer.received_count()) {
    throw_usage(queue, fmt::format("sender({}) of {}, whose last receive() gave {} messages",
                                   message, queue.name(), queue.receive_buffer.received_count()));
  }
  return queue.receive_buffer.sender(message);
}

MutableBytes QueueHandle::receive() {
  return container("receive").receive_buffer.receive();
}

}  // namespace bsp::detail
