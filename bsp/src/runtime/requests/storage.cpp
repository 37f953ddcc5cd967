#include "runtime/requests/storage.hpp"

#include "core/system.hpp"

namespace bsp::detail {

void Storage::grow(std::size_t size_bytes, Transport* transport) {
  // Shared memory is committed in full when it is allocated, so it grows by a smaller factor.
  const std::size_t spare_bytes = transport == nullptr ? capacity_bytes_ : capacity_bytes_ / 4;
  Storage larger(alignment_);
  larger.size_bytes_ = size_bytes_;
  larger.capacity_bytes_ = std::max(size_bytes, capacity_bytes_ + spare_bytes);
  if (transport != nullptr && alignment_ <= page_bytes())
    larger.shared_ = transport->allocate(larger.capacity_bytes_);
  if (!larger.shared_) larger.private_ = MemoryBlock(larger.capacity_bytes_, alignment_);
  larger.data_ = larger.shared_ ? larger.shared_->data() : larger.private_.data();
  copy_bytes(larger.data_, bytes());
  larger.charge_ = std::move(charge_);
  *this = std::move(larger);
}

void Storage::shrink_to_fit() {
  capacity_bytes_ = size_bytes_;
  charge_.lower_to(size_bytes_);
  if (size_bytes_ == 0) {
    release();
  } else if (shared_) {
    shared_->shrink_to(size_bytes_);
  } else {
    private_.shrink_to(size_bytes_);
  }
}

}  // namespace bsp::detail
