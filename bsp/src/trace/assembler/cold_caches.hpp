#pragma once

#include <algorithm>
#include <cmath>

#include "trace/assembler/step.hpp"

namespace bsp::detail::trace {

/// Takes out of a rehearsal's compute what it cost that other ranks had used the core. Data that a
/// real rank would find in its caches then comes from memory, a page at a time and through an empty
/// TLB, which is slower than the stream that the prediction allows for.
class ColdCaches {
 public:
  /// `stream_bytes_per_second` is the bandwidth at the data of all ranks that share a core.
  ColdCaches(const Header& header, double stream_bytes_per_second)
      : stream_seconds_a_byte_(1 / stream_bytes_per_second),
        refill_seconds_a_byte_(
            to_seconds(header.refill_time) /
            static_cast<double>(std::max<std::uint64_t>(header.refilled_bytes, 1))) {}

  [[nodiscard]] Nanoseconds excess_in(const Work& work) const {
    // About what a core of a server has, with its share of the last level. Twice as much data keeps
    // none of it.
    constexpr double cache_bytes = 4 << 20;
    // Misses that the program's own work hides cannot be told from those that it waits for.
    const double largest_share = work.compute < Footprint::shortest ? 1.0 / 2 : 1.0 / 3;
    // Any code touches some pages of its own, of the stack and of its data.
    constexpr double least_bytes = 64 << 10;
    const double bytes = work.memory_bytes;
    const double cached_bytes = std::max(least_bytes, std::min(bytes, (2 * cache_bytes) - bytes));
    const double rest_seconds = to_seconds(work.compute) - (bytes * stream_seconds_a_byte_);
    const double seconds =
        std::min(cached_bytes * (refill_seconds_a_byte_ - stream_seconds_a_byte_),
                 largest_share * rest_seconds);
    return std::llround(1e9 * std::max(seconds, 0.0));
  }

 private:
  double stream_seconds_a_byte_;
  double refill_seconds_a_byte_;
};

}  // namespace bsp::detail::trace
