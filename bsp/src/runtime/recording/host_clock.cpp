#include "runtime/recording/host_clock.hpp"

#include "core/system.hpp"

namespace bsp::detail {

void HostClock::skip(Nanoseconds from, Nanoseconds to) {
  if (!running_since_) return;
  untaken_ += from - *running_since_;
  since_memory_was_read_ += from - *running_since_;
  running_since_ = to;
}

void HostClock::enter_call() {
  // Reading the memory takes longer than a short block, and the host needs time to fill more.
  constexpr Nanoseconds between_readings = 1'000'000;
  if (depth_++ > 0) return;
  const Nanoseconds time = now();
  skip(time, time);
  running_since_.reset();
  if (most_bytes_ > 0 && since_memory_was_read_ < between_readings) return;
  since_memory_was_read_ = 0;
  most_bytes_ = std::max(most_bytes_, resident_memory_bytes());
}

void HostClock::leave_call() {
  if (--depth_ == 0) running_since_ = now();
}

}  // namespace bsp::detail
