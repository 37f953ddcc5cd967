#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace bsp::detail {

/// Uninitialised memory that is safe to pass to MPI, and whose tail can be released to the system.
///
/// An MPI that uses RDMA caches the registration of the physical pages behind an address, and must
/// learn when they are released. Open MPI and UCX intercept both munmap and madvise. MVAPICH2
/// intercepts only munmap and its own heap, so after an madvise it would send the old pages'
/// contents. Large blocks are therefore separate mappings, whose pages are released only by munmap.
class MemoryBlock {
 public:
  enum class Use : std::uint8_t {
    /// Long-lived. A large block is mapped separately, so that it can shrink and return its pages.
    lasting,
    /// Freed soon. It comes from the heap, whose reuse of pages avoids page faults.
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

  /// Releases what it can beyond the first `kept_bytes`, which do not move.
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
  /// The alignment of a block from the heap, or zero if the block is a mapping.
  std::size_t heap_alignment_ = 0;
};

}  // namespace bsp::detail
