#pragma once

// Prefetch and spin-wait hints, which standard C++ does not offer.

namespace bsp::detail {

inline void prefetch_to_read(const void* address) {
  __builtin_prefetch(address);
}

inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
  // The builtin emits a read prefetch unless the build targets a processor that has PREFETCHW.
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
