#include "runtime/requests/stream.hpp"

#include <utility>

#include "core/memory/memory_scope.hpp"

namespace bsp::detail {

std::byte* Stream::append_short() {
  reserve(format_.short_record_bytes);
  return std::exchange(tail_->cursor, tail_->cursor + format_.short_record_bytes);
}

std::byte* Stream::append_long(std::size_t size_bytes, std::size_t payload_bytes,
                               std::size_t requests) {
  reserve(size_bytes);
  long_bytes_ += size_bytes;
  long_payload_bytes_ += payload_bytes;
  long_requests_ += requests;
  return std::exchange(tail_->cursor, tail_->cursor + size_bytes);
}

void Stream::splice(Bytes bytes) {
  update_sizes();
  bytes_->splice(bytes);
}

void Stream::copy_splices() {
  update_sizes();
  long_bytes_ += bytes_->copy_splices();
  make_room(0);
}

void Stream::append_direct(Range range) {
  const std::size_t size_bytes = range.count * format_.element_bytes;
  store_long_header(append_long(long_header_bytes, size_bytes, 1), Form::direct_range, range);
  direct_bytes_ += size_bytes;
  if (!is_reading()) kind_ = SectionKind::direct_writes;
}

Bytes Stream::direct_header() {
  direct_header_ = {
      {format_.container_id, SectionKind::direct_messages, sizeof direct_header_.size_bytes},
      records().size()};
  return bytes_of(direct_header_);
}

void Stream::make_room_with_destinations(std::size_t size_bytes) {
  // The records may have been reallocated, so update the tail before the next `reserve` can throw.
  if (is_open()) point_tail(format_.short_record_bytes - 1);
  destinations_->reserve(destinations_->size() +
                         (2 * std::max(size_bytes, format_.short_record_bytes)));
  tail_->destination = destinations_->data() + destinations_->size();
  point_tail(std::min(bytes_->copied().capacity() - bytes_->copied().size(),
                      (destinations_->capacity() - destinations_->size()) / 2));
}

void Stream::append_reply_length() {
  std::byte* length = append_long(sizeof(std::uint64_t), 0, 0);
  update_sizes();
  store<std::uint64_t>(length, payload_bytes() - direct_bytes_);
}

Stream& StreamTable::find_or_add(int rank, TailTable& view) {
  if (slots_.empty() || slot_of(rank).rank < 0) {
    const RuntimeMemory for_runtime;
    // At most half full, so that most ranks are found by the one probe that inlined code makes.
    if (2 * (streams_.size() + 1) > slots_.size()) grow();
    view = {slots_.data(), static_cast<std::uint32_t>(slots_.size() - 1)};
    streams_.push_back(std::make_unique<Stream>(format_));
    slot_of(rank) = {.rank = rank, .stream = static_cast<std::uint32_t>(streams_.size() - 1)};
  }
  // Swap the tail into the slot that inlined code probes. The displaced tail stays within its run
  // of occupied slots, so linear probing still finds it.
  StreamTail& found = slot_of(rank);
  StreamTail& first = view.first_probe(rank);
  std::swap(first, found);
  stream_of(found).attach(found);
  stream_of(first).attach(first);
  return stream_of(first);
}

StreamTail& StreamTable::slot_of(int rank) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = rank & mask;
  while (slots_[place].rank >= 0 && slots_[place].rank != rank) place = (place + 1) & mask;
  return slots_[place];
}

void StreamTable::grow() {
  constexpr std::size_t first_size = 32;
  const auto old =
      std::exchange(slots_, std::vector<StreamTail>(std::max(first_size, 2 * slots_.size())));
  for (const StreamTail& tail : old) {
    if (tail.rank >= 0) stream_of(tail).attach(slot_of(tail.rank) = tail);
  }
}

}  // namespace bsp::detail
