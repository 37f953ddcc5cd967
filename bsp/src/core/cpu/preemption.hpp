#pragma once

#include "core/clock.hpp"

namespace bsp::detail {

/// How long a thread has been kept off its core while it could have run. Time in which it slept, or
/// waited for a file or another thread, is not included.
struct Preemption {
  /// Asking the system takes microseconds, so it is asked at most this often. A shorter preemption
  /// may thus show in a later reading.
  static constexpr Nanoseconds resolution = 200'000;

  /// The calling thread's total up to `time`, which must be the present. It stays 0 on a system
  /// whose CPU clock only counts ticks.
  [[nodiscard]] static Preemption of_this_thread(Nanoseconds time);

  Nanoseconds total = 0;
  /// When the system last answered. It is after `time` if it was asked for this reading.
  Nanoseconds measured = 0;
  /// Equal in readings of the same thread.
  const void* thread = nullptr;
};

}  // namespace bsp::detail
