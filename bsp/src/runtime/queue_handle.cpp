#include <bsp/runtime/detail/queue_handle.hpp>

#include "runtime/engine.hpp"

namespace bsp::detail {

void QueueHandle::send(int rank, Bytes values) {
  Container& queue = container_to_reach(rank, "send");
  if (values.empty()) return;
  Stream& stream = queue.engine->outbox().writes_to(queue, rank);
  copy_bytes(stream.append_long(values.size(), values.size(), 1), values);
}

void QueueHandle::prepare_send(int rank) {
  Container& queue = container_to_reach(rank, "send");
  queue.engine->outbox().writes_to(queue, rank);
}

std::size_t QueueHandle::pending_bytes() const {
  return container("pending").arrived.size();
}

MutableBytes QueueHandle::receive() {
  Container& queue = container("receive");
  queue.storage.swap(queue.arrived);
  queue.arrived.clear();
  return queue.storage.bytes();
}

}  // namespace bsp::detail
