#include "runtime/stream_memory.hpp"

namespace bsp::detail {

void StreamMemory::trim() {
  earlier_bytes_ = std::exchange(recent_bytes_, 0);
  if (resident_bytes_ <= kept_bytes) return;
  // A stream that is open writes up to its buffer's capacity unseen.
  for (const auto& buffer : std::span(buffers_).subspan(lent_count_)) buffer->copied().trim(0);
  count_resident();
}

void StreamMemory::keep_to_budget() {
  // Reached when the long stream is a different one each time.
  if (resident_bytes_ <= (2 * std::max(recent_bytes_, earlier_bytes_)) + kept_bytes) return;
  for (const auto& buffer : buffers_) buffer->copied().shrink_to(0);
  count_resident();
}

void StreamMemory::count_resident() {
  resident_bytes_ = 0;
  for (const auto& buffer : buffers_) resident_bytes_ += buffer->copied().resident_bytes();
}

}  // namespace bsp::detail
