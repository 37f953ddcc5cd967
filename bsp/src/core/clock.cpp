#include "core/clock.hpp"

#include <ctime>

namespace bsp::detail {

Nanoseconds now() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

bool is_clock_simulated() {
  return false;
}

}  // namespace bsp::detail
