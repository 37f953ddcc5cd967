#include "core/buffer.hpp"

#include <algorithm>
#include <new>

namespace bsp::detail {

void Buffer::grow(std::size_t wanted_bytes) {
  MemoryBlock larger(std::max({wanted_bytes, 2 * capacity(), cache_line_bytes}), cache_line_bytes,
                     use_);
  copy_bytes(larger.data(), bytes());
  memory_ = std::move(larger);
}

void Buffer::use_more(std::size_t size) {
  reserve(size);
  charge_.raise_to(size, capacity(), &RankMemory::runtime);
}

bool Buffer::try_to_reserve(std::size_t wanted_bytes) noexcept {
  try {
    reserve(wanted_bytes);
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

void Buffer::shrink_to(std::size_t kept_bytes) {
  kept_bytes = std::max(kept_bytes, size_);
  if (kept_bytes >= resident_bytes()) return;
  memory_.shrink_to(kept_bytes);
  charge_.lower_to(std::min(kept_bytes, capacity()));
  recent_bytes_ = std::min(recent_bytes_, kept_bytes);
  earlier_bytes_ = kept_bytes;
}

}  // namespace bsp::detail
