#pragma once

#include <memory>

#include "core/memory/memory_block.hpp"
#include "core/memory/memory_scope.hpp"
#include "transport/transport.hpp"

namespace bsp::detail {

/// The memory of a container's values. If `reserve` is given a transport, it tries
/// Transport::allocate, whose memory the other ranks of the node can write to directly.
class Storage {
 public:
  explicit Storage(std::size_t alignment) : alignment_(alignment) {}

  [[nodiscard]] MutableBytes bytes() const { return {data_, size_bytes_}; }
  [[nodiscard]] std::size_t capacity_bytes() const { return capacity_bytes_; }

  /// Ensures a capacity of at least `size_bytes`. `transport` may be null.
  void reserve(std::size_t size_bytes, Transport* transport) {
    if (size_bytes > capacity_bytes_) [[unlikely]]
      grow(size_bytes, transport);
  }
  /// `size_bytes` must not exceed the capacity. New bytes are uninitialised.
  void set_size(std::size_t size_bytes) {
    if (size_bytes > charge_.covered_bytes()) [[unlikely]]
      charge_.raise_to(size_bytes, capacity_bytes_, &RankMemory::program);
    size_bytes_ = size_bytes;
  }
  /// Returns the spare capacity to the system, without moving the values.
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
  MemoryCharge charge_;
};

}  // namespace bsp::detail
