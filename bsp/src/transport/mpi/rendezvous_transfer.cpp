#include "transport/mpi/rendezvous_transfer.hpp"

#include <atomic>

namespace bsp::detail {

void RendezvousTransfer::add(const Segment& segment, bool is_local) {
  if (segment.bytes.empty()) return;
  if (is_local) {
    outgoing_.push_back({segment});
  } else {
    requests_.send(segment.bytes, segment.rank, Tag::direct);
  }
}

void RendezvousTransfer::add(const RecvSegment& destination, bool is_local) {
  if (destination.bytes.empty()) return;
  if (is_local) {
    incoming_.push_back({destination, heap_ != nullptr ? heap_->locate(destination.bytes)
                                                       : SharedHeap::Location{}});
  } else {
    requests_.receive(destination.bytes, destination.rank, Tag::direct);
  }
}

void RendezvousTransfer::run(FunctionRef<void()> meanwhile) {
  // The handshakes are MPI messages, so explicit fences must order the accesses to the heaps.
  std::atomic_thread_fence(std::memory_order_release);
  for (auto& [destination, place, is_copied] : incoming_) {
    requests_.send(bytes_of(place), destination.rank, Tag::location);
    if (place.is_shared())
      awaited_receipts_.receive(mutable_bytes_of(is_copied), destination.rank, Tag::ack);
  }
  send_within_node();
  // These receives are posted after the sends, because MPI_Irecv may do the whole copy at once, and
  // the peer would meanwhile wait for this rank's send.
  for (const auto& [destination, place, is_copied] : incoming_) {
    if (!place.is_shared()) requests_.receive(destination.bytes, destination.rank, Tag::direct);
  }
  meanwhile();

  awaited_receipts_.complete(Wait::block);
  std::atomic_thread_fence(std::memory_order_acquire);
  for (const auto& [destination, place, is_copied] : incoming_) {
    if (place.is_shared() && !is_copied)
      requests_.receive(destination.bytes, destination.rank, Tag::direct_fallback);
  }
  requests_.complete(Wait::block);
  outgoing_.clear();
  incoming_.clear();
}

void RendezvousTransfer::send_within_node() {
  for (auto& [segment, place, is_copied] : outgoing_)
    awaited_places_.receive(mutable_bytes_of(place), segment.rank, Tag::location);
  awaited_places_.complete(Wait::block);
  std::atomic_thread_fence(std::memory_order_acquire);

  for (const auto& [segment, place, is_copied] : outgoing_) {
    if (!place.is_shared()) requests_.send(segment.bytes, segment.rank, Tag::direct);
  }
  for (auto& [segment, place, is_copied] : outgoing_) {
    if (!place.is_shared()) continue;
    std::byte* target = heap_ != nullptr ? heap_->reach(place) : nullptr;
    is_copied = target != nullptr;
    if (is_copied) copy_bytes(target, segment.bytes);
    std::atomic_thread_fence(std::memory_order_release);
    requests_.send(bytes_of(is_copied), segment.rank, Tag::ack);
    if (!is_copied) requests_.send(segment.bytes, segment.rank, Tag::direct_fallback);
  }
}

}  // namespace bsp::detail
