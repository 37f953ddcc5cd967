#include "runtime/storage.hpp"

#include "core/system.hpp"

namespace bsp::detail {

void Storage::grow(std::size_t size_bytes, Transport* transport) {
  // Shared memory is taken in full at once, so there the room to grow in is modest.
  const std::size_t spare_bytes = transport == nullptr ? capacity_bytes_ : capacity_bytes_ / 4;
  const std::size_t capacity_bytes = std::max(size_bytes, capacity_bytes_ + spare_bytes);
  std::shared_ptr<std::byte> block;
  if (transport != nullptr && alignment_ <= page_bytes())
    block = transport->allocate(capacity_bytes);
  if (!block) {
    const std::align_val_t alignment{alignment_};
    block = {static_cast<std::byte*>(::operator new(capacity_bytes, alignment)),
             [alignment](std::byte* data) { ::operator delete(data, alignment); }};
  }
  copy_bytes(block.get(), bytes());
  discard_pages({data_.get(), capacity_bytes_});
  data_ = std::move(block);
  capacity_bytes_ = capacity_bytes;
}

void Storage::shrink_to_fit() {
  discard_pages({data_.get() + size_bytes_, capacity_bytes_ - size_bytes_});
  capacity_bytes_ = size_bytes_;
  if (size_bytes_ == 0) data_.reset();
}

void Storage::release() noexcept {
  data_.reset();
  size_bytes_ = 0;
  capacity_bytes_ = 0;
}

}  // namespace bsp::detail
