#include "runtime/requests/stream_memory.hpp"

namespace bsp::detail {

std::size_t GatherBuffer::copy_splices() {
  std::size_t end = copied_.size();
  copied_.resize(size());
  // From the back, so that nothing is overwritten before it has moved.
  std::byte* to = copied_.data() + copied_.size();
  for (; !splices_.empty(); splices_.pop_back()) {
    const auto [offset, bytes] = splices_.back();
    to -= end - offset;
    std::memmove(to, copied_.data() + offset, end - offset);
    to -= bytes.size();
    copy_bytes(to, bytes);
    end = offset;
  }
  return std::exchange(spliced_bytes_, 0);
}

void StreamMemory::trim() {
  earlier_bytes_ = std::exchange(recent_bytes_, 0);
  if (resident_bytes_ <= kept_bytes) return;
  // Skip the lent buffers: inlined code may write up to their capacity without notice.
  for (const auto& buffer : std::span(buffers_).subspan(lent_count_)) buffer->copied().trim(0);
  count_resident();
}

void StreamMemory::keep_to_budget() {
  // The budget is exceeded when a different buffer holds the long stream in each superstep.
  if (resident_bytes_ <= (2 * std::max(recent_bytes_, earlier_bytes_)) + kept_bytes) return;
  for (const auto& buffer : buffers_) buffer->copied().shrink_to(0);
  count_resident();
}

void StreamMemory::count_resident() {
  resident_bytes_ = 0;
  for (const auto& buffer : buffers_) resident_bytes_ += buffer->copied().resident_bytes();
}

}  // namespace bsp::detail
