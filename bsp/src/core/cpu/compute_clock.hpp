#pragma once

#include <optional>

#include "core/cpu/preemption.hpp"

namespace bsp::detail {

/// Sums the time for which a rank computes. Where ranks share cores it leaves out the time for
/// which the thread was preempted, so that it gives what a core of the rank's own would take.
class ComputeClock {
 public:
  explicit ComputeClock(bool shares_core) : shares_core_(shares_core) {}

  [[nodiscard]] bool is_running() const { return mark_.has_value(); }
  /// The time given to the last `start`.
  [[nodiscard]] Nanoseconds started() const { return started_; }

  /// Counts from `time` on, which must be the present. Drops the time since the last `advance`.
  void start(Nanoseconds time) {
    mark_ = started_ = time;
    excluded_ = 0;
    if (shares_core_) read_preemption(time);
  }
  /// Likewise, but leaves `started` as it is. Does nothing if the clock is stopped.
  void skip_to(Nanoseconds time) {
    if (!mark_) return;
    mark_ = time;
    excluded_ = 0;
    if (shares_core_) read_preemption(time);
  }
  void stop() { mark_.reset(); }
  /// Leaves so much of the time since the last `advance` out of the compute.
  void exclude(Nanoseconds time) { excluded_ += time; }

  /// Brings the sums up to `time`, which must be the present. No other rank may have run on this
  /// thread since the last `start` or `advance`.
  void advance(Nanoseconds time);

  [[nodiscard]] Nanoseconds compute() const { return compute_; }
  [[nodiscard]] Nanoseconds preempted() const { return preempted_; }

 private:
  void read_preemption(Nanoseconds time);

  bool shares_core_;
  Nanoseconds started_ = 0;
  /// The time up to which the sums reach.
  std::optional<Nanoseconds> mark_;
  Preemption at_mark_;
  Nanoseconds excluded_ = 0;
  Nanoseconds compute_ = 0;
  Nanoseconds preempted_ = 0;
};

}  // namespace bsp::detail
