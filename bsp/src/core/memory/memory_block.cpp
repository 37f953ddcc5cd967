#include "core/memory/memory_block.hpp"

#include <new>

#include <sys/mman.h>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr std::size_t least_mapped_bytes = std::size_t{128} << 10;

}  // namespace

MemoryBlock::MemoryBlock(std::size_t size_bytes, std::size_t alignment, Use use)
    : size_bytes_(size_bytes) {
  if (use == Use::lasting && size_bytes >= least_mapped_bytes && alignment <= page_bytes()) {
    void* pages =
        mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    // On failure the heap is tried, since thousands of ranks in one process can exhaust the number
    // of mappings while memory remains.
    if (pages != MAP_FAILED) {
      data_ = static_cast<std::byte*>(pages);
      return;
    }
  }
  // The owner charges for the part that it uses.
  const RuntimeMemory for_runtime;
  data_ = static_cast<std::byte*>(::operator new(size_bytes, std::align_val_t{alignment}));
  heap_alignment_ = alignment;
}

void MemoryBlock::shrink_to(std::size_t kept_bytes) noexcept {
  const std::size_t page_end = round_up(kept_bytes, page_bytes());
  if (kept_bytes == 0) {
    *this = {};
  } else if (heap_alignment_ == 0 && page_end < size_bytes_ &&
             munmap(data_ + page_end, size_bytes_ - page_end) == 0) {
    size_bytes_ = page_end;
  }
}

void MemoryBlock::release() noexcept {
  if (heap_alignment_ == 0) {
    munmap(data_, size_bytes_);
  } else {
    ::operator delete(data_, std::align_val_t{heap_alignment_});
  }
}

}  // namespace bsp::detail
