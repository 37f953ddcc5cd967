#pragma once

#include <memory>

#include "core/memory_block.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The values of a container. Given a transport, they lie where it reaches them fastest.
class Storage {
 public:
  explicit Storage(std::size_t alignment) : alignment_(alignment) {}

  [[nodiscard]] MutableBytes bytes() const { return {data_, size_bytes_}; }
  [[nodiscard]] std::size_t capacity_bytes() const { return capacity_bytes_; }

  /// Makes room for `size_bytes` in all. `transport` may be null.
  void reserve(std::size_t size_bytes, Transport* transport) {
    if (size_bytes > capacity_bytes_) [[unlikely]]
      grow(size_bytes, transport);
  }
  /// Within the room that there is. New bytes are as they happen to be.
  void set_size(std::size_t size_bytes) { size_bytes_ = size_bytes; }
  /// Gives the system the room beyond the values, which stay where they are.
  void shrink_to_fit();
  void release() noexcept { *this = Storage(alignment_); }

 private:
  void grow(std::size_t size_bytes, Transport* transport);

  std::byte* data_ = nullptr;
  std::size_t size_bytes_ = 0;
  std::size_t capacity_bytes_ = 0;
  std::size_t alignment_;
  /// One of the two holds the values.
  std::unique_ptr<SharedBlock> shared_;
  MemoryBlock private_;
};

}  // namespace bsp::detail
