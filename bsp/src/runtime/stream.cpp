#include "runtime/stream.hpp"

#include <utility>

namespace bsp::detail {

Buffer& Stream::written() {
  Buffer& buffer = bytes_.copied();
  buffer.resize(is_open() ? cursor - buffer.data() : sizeof(SectionHeader));
  return buffer;
}

void Stream::reserve(std::size_t size_bytes) {
  Buffer& buffer = written();
  buffer.reserve(buffer.size() + std::max(size_bytes, format_.short_record_bytes));
  cursor = buffer.data() + buffer.size();
  limit = buffer.data() + (buffer.capacity() - format_.short_record_bytes + 1);
}

std::byte* Stream::append_short() {
  reserve(format_.short_record_bytes);
  return std::exchange(cursor, cursor + format_.short_record_bytes);
}

std::byte* Stream::append_long(std::size_t size_bytes, std::size_t payload_bytes,
                               std::size_t requests) {
  reserve(size_bytes);
  long_bytes_ += size_bytes;
  long_payload_bytes_ += payload_bytes;
  long_requests_ += requests;
  return std::exchange(cursor, cursor + size_bytes);
}

void Stream::splice(Bytes bytes) {
  written();
  bytes_.splice(bytes);
}

void Stream::seal() {
  std::byte* start = written().data();
  store(start,
        SectionHeader(format_.container_id, format_.kind, bytes_.size() - sizeof(SectionHeader)));
}

void Stream::close() {
  cursor = nullptr;
  limit = nullptr;
  bytes_.clear();
  long_bytes_ = 0;
  long_payload_bytes_ = 0;
  long_requests_ = 0;
}

Stream& StreamTable::stream_to(int rank) {
  if (slots_.empty() || slot_of(rank) == no_lanes) {
    // At most half full, so that most ranks are found by the one probe that inlined code makes.
    if (2 * (streams_.size() + 1) > slots_.size()) grow();
    slot_of(rank) = streams_.emplace_back(std::make_unique<Stream>(rank, format_)).get();
  }
  return static_cast<Stream&>(*slot_of(rank));
}

Lane*& StreamTable::slot_of(int rank) {
  auto place = static_cast<std::uint32_t>(rank) & view_.mask;
  while (slots_[place] != no_lanes && slots_[place]->rank != rank) place = (place + 1) & view_.mask;
  return slots_[place];
}

void StreamTable::grow() {
  constexpr std::size_t first_size = 64;
  slots_ = std::vector(std::max(first_size, 2 * slots_.size()), no_lanes);
  view_ = {slots_.data(), static_cast<std::uint32_t>(slots_.size() - 1)};
  for (const auto& stream : streams_) slot_of(stream->rank) = stream.get();
}

}  // namespace bsp::detail
