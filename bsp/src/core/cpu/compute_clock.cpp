#include "core/cpu/compute_clock.hpp"

#include <cmath>
#include <utility>

namespace bsp::detail {

void ComputeClock::advance(Nanoseconds time) {
  const Nanoseconds excluded = std::exchange(excluded_, 0);
  if (!mark_) return;
  const Nanoseconds elapsed = time - *mark_;
  const Nanoseconds counted = std::max<Nanoseconds>(elapsed - excluded, 0);
  compute_ += counted;
  mark_ = time;
  if (!shares_core_) return;

  const Preemption before = at_mark_;
  read_preemption(time);
  if (elapsed < Preemption::resolution || at_mark_.thread != before.thread) return;
  // The excluded time has its share of the preemptions.
  const double share =
      std::min(1.0, to_seconds(at_mark_.total - before.total) / to_seconds(elapsed));
  const Nanoseconds lost = std::llround(share * static_cast<double>(counted));
  compute_ -= lost;
  preempted_ += lost;
}

void ComputeClock::read_preemption(Nanoseconds time) {
  at_mark_ = Preemption::of_this_thread(time);
  mark_ = std::max(time, at_mark_.measured);
}

}  // namespace bsp::detail
