#pragma once

#include <cstddef>

// AddressSanitizer's own functions, which are null in a program without it.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom,
                                                              std::size_t* size);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace bsp::detail {

/// Tells AddressSanitizer which stack is in use. Otherwise an exception leaves marks on a fiber's
/// stack, and a later call is reported for them.
struct OtherStack {
  const void* bottom = nullptr;
  std::size_t size_bytes = 0;

  /// Returns what `come_back` needs.
  [[nodiscard]] void* go() const {
    void* saved = nullptr;
    if (__sanitizer_start_switch_fiber != nullptr)
      __sanitizer_start_switch_fiber(&saved, bottom, size_bytes);
    return saved;
  }

  /// Afterwards it is the stack that was left.
  void come_back(void* saved) {
    if (__sanitizer_finish_switch_fiber != nullptr)
      __sanitizer_finish_switch_fiber(saved, &bottom, &size_bytes);
  }
};

}  // namespace bsp::detail
