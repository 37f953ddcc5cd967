#include "core/buffer.hpp"

#include <algorithm>

#include "core/system.hpp"

namespace bsp::detail {
void Buffer::grow(std::size_t capacity) {
  capacity = std::max({capacity, 2 * capacity_, cache_line_bytes});
  const std::align_val_t alignment{storage_.get_deleter().alignment};
  auto* block = static_cast<std::byte*>(::operator new(capacity, alignment));
  copy_bytes(block, bytes());
  discard_pages({data(), capacity_});
  storage_.reset(block);
  capacity_ = capacity;
}

void Buffer::shrink_to(std::size_t kept_bytes) {
  kept_bytes = std::max(kept_bytes, size_);
  if (kept_bytes >= resident_bytes()) return;
  discard_pages({data() + kept_bytes, capacity_ - kept_bytes});
  recent_bytes_ = std::min(recent_bytes_, kept_bytes);
  earlier_bytes_ = kept_bytes;
  if (kept_bytes > 0) return;
  storage_.reset();
  capacity_ = 0;
}

}  // namespace bsp::detail
