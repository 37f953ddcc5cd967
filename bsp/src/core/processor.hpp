#pragma once

// Hints that standard C++ cannot give.

namespace bsp::detail {

inline void prefetch_to_read(const void* address) {
  __builtin_prefetch(address);
}

inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  // The builtin gives a prefetch to read, unless the build names a processor.
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
  __builtin_prefetch(address, 1);
#endif
}

inline void pause_in_spin() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace bsp::detail
