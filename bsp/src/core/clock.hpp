#pragma once

#include <cstdint>

namespace bsp::detail {

using Nanoseconds = std::int64_t;

/// A monotonic clock with an arbitrary origin.
[[nodiscard]] Nanoseconds now() noexcept;

/// Then computing takes no time on it.
[[nodiscard]] bool is_clock_simulated();

[[nodiscard]] inline double to_seconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

}  // namespace bsp::detail
