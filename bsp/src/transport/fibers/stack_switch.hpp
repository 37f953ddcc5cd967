#pragma once

#include <algorithm>
#include <cstddef>

#include <bsp/core/bytes.hpp>

// AddressSanitizer's own functions, which are null in a program without it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                              std::size_t* size);
extern "C" [[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start,
                                                            std::size_t size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace bsp::detail {

/// Tells AddressSanitizer about switches between stacks. Otherwise an exception leaves parts of a
/// fiber's stack poisoned, and a later call triggers a false report.
struct OtherStack {
  const void* bottom = nullptr;
  std::size_t size_bytes = 0;

  /// Call this before switching to the stack. Pass the result to `finish_switch`.
  [[nodiscard]] void* start_switch() const {
    void* saved = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&saved, bottom, size_bytes);
    return saved;
  }

  /// Call this after a switch. The object then describes the stack that was just left.
  void finish_switch(void* saved) {
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(saved, &bottom, &size_bytes);
  }
};

/// Call this once the fiber on `stack` has finished. Its outermost frames never return, so
/// AddressSanitizer would go on guarding them, even in what is mapped at that address later.
inline void forget_outermost_frames(MutableBytes stack) {
  // Clearing the whole stack would touch an eighth of its size in the sanitizer's memory.
  const MutableBytes top = stack.last(std::min(stack.size(), std::size_t{32} << 10));
  if (__asan_unpoison_memory_region != nullptr)
    __asan_unpoison_memory_region(top.data(), top.size());
}

}  // namespace bsp::detail
