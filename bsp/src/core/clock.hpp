#pragma once

#include <algorithm>
#include <cstdint>

namespace bsp::detail {

using Nanoseconds = std::int64_t;

/// A monotonic clock with an arbitrary origin.
[[nodiscard]] Nanoseconds now() noexcept;

/// Whether `now` returns SimGrid's simulated time, in which computation takes no time.
[[nodiscard]] bool is_clock_simulated();

[[nodiscard]] inline double to_seconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

/// Measures a wait, excluding time for which the process was suspended. The waiter must call
/// `advance` frequently, since a long gap between two calls is taken for a suspension.
class RunningTime {
 public:
  /// Returns the seconds so far.
  double advance() {
    constexpr double longest_gap_seconds = 0.2;
    const Nanoseconds time = now();
    seconds_ += std::min(to_seconds(time - advanced_), longest_gap_seconds);
    advanced_ = time;
    return seconds_;
  }

 private:
  Nanoseconds advanced_ = now();
  double seconds_ = 0;
};

}  // namespace bsp::detail
