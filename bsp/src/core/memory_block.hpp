#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace bsp::detail {

/// Uninitialised memory that may be handed to MPI, and whose end can be given back to the system.
///
/// An MPI that uses RDMA caches which physical pages lie behind an address, and must hear when they
/// go. Open MPI and UCX intercept munmap and madvise, but MVAPICH2 only munmap and its own heap: it
/// would send the old pages' contents after an madvise. So long blocks are mappings of their
/// own, and pages leave them by munmap alone.
class MemoryBlock {
 public:
  enum class Use : std::uint8_t {
    /// It may shrink, and its pages go back to the system with it.
    lasting,
    /// It is freed within the call, so the heap's reuse of its pages saves faults.
    temporary
  };

  MemoryBlock() = default;
  /// Throws std::bad_alloc.
  MemoryBlock(std::size_t size_bytes, std::size_t alignment, Use use = Use::lasting);
  MemoryBlock(MemoryBlock&& other) noexcept { swap(other); }
  MemoryBlock& operator=(MemoryBlock&& other) noexcept {
    MemoryBlock(std::move(other)).swap(*this);
    return *this;
  }
  ~MemoryBlock() {
    if (data_ != nullptr) release();
  }

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_bytes_; }

  /// Gives back what it can beyond `kept_bytes`, which stay where they are.
  void shrink_to(std::size_t kept_bytes) noexcept;

  void swap(MemoryBlock& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_bytes_, other.size_bytes_);
    std::swap(heap_alignment_, other.heap_alignment_);
  }

 private:
  void release() noexcept;

  std::byte* data_ = nullptr;
  std::size_t size_bytes_ = 0;
  /// Zero for a mapping.
  std::size_t heap_alignment_ = 0;
};

}  // namespace bsp::detail
