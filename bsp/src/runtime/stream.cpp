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
  catch_up();
  bytes_->splice(bytes);
}

void Stream::append_direct(Range range) {
  const std::size_t size_bytes = range.count * format_.element_bytes;
  store_long_header(append_long(long_header_bytes, size_bytes, 1), Form::direct_range, range);
  direct_bytes_ += size_bytes;
  if (!is_reading()) kind_ = SectionKind::direct_writes;
}

Bytes Stream::herald() {
  herald_ = {{format_.container_id, SectionKind::direct_messages, sizeof herald_.size_bytes},
             records().size()};
  return bytes_of(herald_);
}

void Stream::make_room_with_landings(std::size_t size_bytes) {
  // The records may have moved, and the lane has to follow even if the landings cannot grow.
  if (is_open()) point_lane(format_.short_record_bytes - 1);
  landings_->reserve(landings_->size() + (2 * std::max(size_bytes, format_.short_record_bytes)));
  lane_->landing = landings_->data() + landings_->size();
  point_lane(std::min(bytes_->copied().capacity() - bytes_->copied().size(),
                      (landings_->capacity() - landings_->size()) / 2));
}

void Stream::append_reply_length() {
  std::byte* length = append_long(sizeof(std::uint64_t), 0, 0);
  catch_up();
  store<std::uint64_t>(length, payload_bytes() - direct_bytes_);
}

Stream& StreamTable::find_or_add(int rank, Lanes& view) {
  if (slots_.empty() || slot_of(rank).rank < 0) {
    // At most half full, so that most ranks are found by the one probe that inlined code makes.
    if (2 * (streams_.size() + 1) > slots_.size()) grow();
    view = {slots_.data(), static_cast<std::uint32_t>(slots_.size() - 1)};
    streams_.push_back(std::make_unique<Stream>(format_));
    slot_of(rank) = {.rank = rank, .stream = static_cast<std::uint32_t>(streams_.size() - 1)};
  }
  // The displaced lane moves on within its run of taken slots, where a search still reaches it.
  Lane& found = slot_of(rank);
  Lane& first = view.first_probe(rank);
  std::swap(first, found);
  stream_of(found).attach(found);
  stream_of(first).attach(first);
  return stream_of(first);
}

Lane& StreamTable::slot_of(int rank) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = rank & mask;
  while (slots_[place].rank >= 0 && slots_[place].rank != rank) place = (place + 1) & mask;
  return slots_[place];
}

void StreamTable::grow() {
  constexpr std::size_t first_size = 32;
  const auto old =
      std::exchange(slots_, std::vector<Lane>(std::max(first_size, 2 * slots_.size())));
  for (const Lane& lane : old) {
    if (lane.rank >= 0) stream_of(lane).attach(slot_of(lane.rank) = lane);
  }
}

}  // namespace bsp::detail
