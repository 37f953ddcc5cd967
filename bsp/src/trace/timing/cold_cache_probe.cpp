#include "trace/timing/cold_cache_probe.hpp"

#include <numeric>

namespace bsp::detail::trace {
namespace {

/// It fits any second-level cache.
constexpr std::size_t probe_bytes = std::size_t{64} << 10;
/// About as many as an iteration of a program has, so that the buffer is as cold as its data.
constexpr std::uint64_t switches_between_probes = 8;
/// A longer pass was interrupted.
constexpr Nanoseconds longest_pass = 100'000;

}  // namespace

Nanoseconds ColdCacheProbe::time_one_pass() const {
  const Nanoseconds start = now();
  const volatile std::uint64_t sum = std::reduce(buffer_.begin(), buffer_.end());
  std::ignore = sum;
  return now() - start;
}

bool ColdCacheProbe::note_switch() {
  if (switch_count_++ % switches_between_probes != 0) return false;
  if (buffer_.empty()) {
    buffer_.assign(probe_bytes / sizeof(std::uint64_t), 1);
    return true;
  }
  const Nanoseconds cold = time_one_pass();
  const Nanoseconds warm = time_one_pass();
  if (std::max(cold, warm) < longest_pass) {
    header_.refill_time += cold - warm;
    header_.refilled_bytes += probe_bytes;
  }
  return true;
}

}  // namespace bsp::detail::trace
