#pragma once

#include <algorithm>

#include "core/clock.hpp"

namespace bsp::detail {

/// The length of a wait, without the time for which the process was suspended. The waiter calls
/// `advance` all the time, so a long gap between two calls is a suspension.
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
