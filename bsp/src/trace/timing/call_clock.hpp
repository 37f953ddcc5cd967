#pragma once

#include <utility>

#include "core/cpu/compute_clock.hpp"
#include "core/cpu/cpu_time.hpp"

namespace bsp::detail::trace {

/// Divides a rank's time into compute and MPI. The time between two polls of a loop that only waits
/// is MPI's too, and so is the time for which the rank was preempted. No prediction prices
/// the polls themselves, though they are most of a program that polls after each word, as HPC
/// Challenge's RandomAccess does.
class CallClock {
 public:
  /// With `is_by_cpu_time`, compute is the thread's CPU time alone. A rank with more threads than
  /// cores needs that, or its wait for its own threads would count.
  explicit CallClock(bool is_by_cpu_time) : is_by_cpu_time_(is_by_cpu_time) { resume(); }

  /// `is_poll` says that the call returns at once if there is nothing to be had.
  void enter(bool is_poll) {
    entered_ = now();
    const Nanoseconds before = clock_.compute();
    clock_.advance(entered_);
    Nanoseconds compute = clock_.compute() - before;
    if (is_by_cpu_time_) compute = std::min(compute, own_cpu_time() - cpu_time_at_resume_);
    const bool is_between_polls = std::exchange(has_polled_in_vain_, false) && is_poll;
    const bool has_slept =
        is_between_polls && may_sleep_ && 2 * (own_cpu_time() - cpu_time_at_resume_) < compute;
    // Reading the CPU clock takes a system call, so a loop has to show first that it may sleep.
    may_sleep_ = is_between_polls && compute > shortest_sleep;
    // Work between polls recurs, unlike an interrupt, or the cold start after other ranks have run.
    const bool is_long = compute >= (has_lost_core_ ? longest_cold_spin : longest_spin);
    const bool is_work = !has_slept && is_long && (was_long_ || compute >= shortest_sleep);
    was_long_ = is_long;
    if (is_between_polls && !is_work) compute = 0;
    polls_amid_compute_ = is_poll && is_work;
    compute_ += compute;
    total_compute_ += compute;
    in_mpi_ += entered_ - resumed_ - compute;
  }

  /// Returns the time of the call, and lets compute begin. That of a call that is not `is_priced`
  /// is in no superstep.
  Nanoseconds leave(bool is_priced = true) {
    const Nanoseconds time = resume() - entered_;
    has_lost_core_ = time > shortest_switch;
    if (is_priced) in_mpi_ += time;
    return time;
  }
  /// Whether the present call is a poll that has real work before it.
  [[nodiscard]] bool polls_amid_compute() const { return polls_amid_compute_; }
  void note_poll_in_vain() { has_polled_in_vain_ = true; }

  /// Takes `time` off the compute that is under way.
  void exclude(Nanoseconds time) { clock_.exclude(time); }

  /// Lets compute begin anew, after work of the recorder's own.
  Nanoseconds resume() {
    resumed_ = now();
    clock_.start(resumed_);
    if (is_by_cpu_time_ || may_sleep_) cpu_time_at_resume_ = own_cpu_time();
    return resumed_;
  }

  /// The times since these were last called.
  [[nodiscard]] Nanoseconds take_compute() { return std::exchange(compute_, 0); }
  [[nodiscard]] Nanoseconds take_time_in_mpi() { return std::exchange(in_mpi_, 0); }
  [[nodiscard]] Nanoseconds total_compute() const { return total_compute_; }

 private:
  /// An empty loop takes up to this long, and up to the second in caches that other ranks have
  /// used.
  static constexpr Nanoseconds longest_spin = 250;
  static constexpr Nanoseconds longest_cold_spin = 2'000;
  static constexpr Nanoseconds shortest_switch = 3'000;
  static constexpr Nanoseconds shortest_sleep = 20'000;

  bool is_by_cpu_time_;
  ComputeClock clock_{true};
  Nanoseconds entered_ = 0;
  Nanoseconds resumed_ = 0;
  Nanoseconds cpu_time_at_resume_ = 0;
  Nanoseconds compute_ = 0;
  Nanoseconds total_compute_ = 0;
  Nanoseconds in_mpi_ = 0;
  bool has_polled_in_vain_ = false;
  bool polls_amid_compute_ = false;
  bool has_lost_core_ = false;
  bool was_long_ = false;
  bool may_sleep_ = false;
};

}  // namespace bsp::detail::trace
