#include "transport/mpi/mover.hpp"

#include <atomic>

namespace bsp::detail {

void Mover::add(const Piece& piece, bool is_neighbour) {
  if (piece.bytes.empty()) return;
  if (is_neighbour) {
    outgoing_.push_back({piece});
  } else {
    requests_.send(piece.bytes, piece.rank, Tag::direct);
  }
}

void Mover::add(const Landing& landing, bool is_neighbour) {
  if (landing.bytes.empty()) return;
  if (is_neighbour) {
    incoming_.push_back(
        {landing, heap_ != nullptr ? heap_->locate(landing.bytes) : SharedHeap::Whereto{}});
  } else {
    requests_.receive(landing.bytes, landing.rank, Tag::direct);
  }
}

void Mover::run(FunctionRef<void()> meanwhile) {
  // The handshakes are MPI messages, which order the accesses to the heaps only through fences.
  std::atomic_thread_fence(std::memory_order_release);
  for (auto& [landing, place, is_copied] : incoming_) {
    requests_.send(bytes_of(place), landing.rank, Tag::place);
    if (place.is_shared())
      awaited_receipts_.receive(mutable_bytes_of(is_copied), landing.rank, Tag::receipt);
  }
  send_to_neighbours();
  // Only now, since a receive may copy at once, while its sender waits to start on ours.
  for (const auto& [landing, place, is_copied] : incoming_) {
    if (!place.is_shared()) requests_.receive(landing.bytes, landing.rank, Tag::direct);
  }
  meanwhile();

  awaited_receipts_.complete(Wait::block);
  std::atomic_thread_fence(std::memory_order_acquire);
  for (const auto& [landing, place, is_copied] : incoming_) {
    if (place.is_shared() && !is_copied)
      requests_.receive(landing.bytes, landing.rank, Tag::direct_after_all);
  }
  requests_.complete(Wait::block);
  outgoing_.clear();
  incoming_.clear();
}

void Mover::send_to_neighbours() {
  for (auto& [piece, place, is_copied] : outgoing_)
    awaited_places_.receive(mutable_bytes_of(place), piece.rank, Tag::place);
  awaited_places_.complete(Wait::block);
  std::atomic_thread_fence(std::memory_order_acquire);

  for (const auto& [piece, place, is_copied] : outgoing_) {
    if (!place.is_shared()) requests_.send(piece.bytes, piece.rank, Tag::direct);
  }
  for (auto& [piece, place, is_copied] : outgoing_) {
    if (!place.is_shared()) continue;
    std::byte* target = heap_ != nullptr ? heap_->reach(place) : nullptr;
    is_copied = target != nullptr;
    if (is_copied) copy_bytes(target, piece.bytes);
    std::atomic_thread_fence(std::memory_order_release);
    requests_.send(bytes_of(is_copied), piece.rank, Tag::receipt);
    if (!is_copied) requests_.send(piece.bytes, piece.rank, Tag::direct_after_all);
  }
}

}  // namespace bsp::detail
