#include "core/buffer.hpp"

#include <algorithm>

namespace bsp::detail {

void Buffer::grow(std::size_t capacity) {
  capacity = std::max({capacity, 2 * capacity_, cache_line_bytes});
  const std::align_val_t alignment{storage_.get_deleter().alignment};
  auto* block = static_cast<std::byte*>(::operator new(capacity, alignment));
  copy_bytes(block, bytes());
  storage_.reset(block);
  capacity_ = capacity;
}

}  // namespace bsp::detail
