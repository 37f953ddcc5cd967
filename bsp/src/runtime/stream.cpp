#include "runtime/stream.hpp"

#include <utility>

namespace bsp::detail {

std::byte* Stream::append_short() {
  reserve(format_.short_record_bytes);
  return std::exchange(lane_->cursor, lane_->cursor + format_.short_record_bytes);
}

std::byte* Stream::append_long(std::size_t size_bytes, std::size_t payload_bytes,
                               std::size_t requests) {
  reserve(size_bytes);
  long_bytes_ += size_bytes;
  long_payload_bytes_ += payload_bytes;
  long_requests_ += requests;
  return std::exchange(lane_->cursor, lane_->cursor + size_bytes);
}

void Stream::splice(Bytes bytes) {
  written();
  bytes_.splice(bytes);
}

Stream& StreamTable::find_or_add(int rank, Lanes& view) {
  if (slots_.empty() || slot_of(rank).stream == nullptr) {
    // At most half full, so that most ranks are found by the one probe that inlined code makes.
    if (2 * (streams_.size() + 1) > slots_.size()) grow();
    view = {slots_.data(), static_cast<std::uint32_t>(slots_.size() - 1)};
    Lane& lane = slot_of(rank);
    lane = {.rank = rank, .stream = streams_.emplace_back(std::make_unique<Stream>(format_)).get()};
    lane.stream->attach(lane);
  }
  // The displaced lane moves on within its run of taken slots, where a search still reaches it.
  Lane& found = slot_of(rank);
  Lane& first = view.first_probe(rank);
  std::swap(first, found);
  found.stream->attach(found);
  first.stream->attach(first);
  return *first.stream;
}

Lane& StreamTable::slot_of(int rank) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = rank & mask;
  while (slots_[place].stream != nullptr && slots_[place].rank != rank) place = (place + 1) & mask;
  return slots_[place];
}

void StreamTable::grow() {
  constexpr std::size_t first_size = 32;
  const auto old =
      std::exchange(slots_, std::vector<Lane>(std::max(first_size, 2 * slots_.size())));
  for (const Lane& lane : old) {
    if (lane.stream != nullptr) lane.stream->attach(slot_of(lane.rank) = lane);
  }
}

}  // namespace bsp::detail
