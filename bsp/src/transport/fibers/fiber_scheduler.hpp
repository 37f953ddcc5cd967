#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include <bsp/core/function_ref.hpp>

#include "transport/fibers/stacks.hpp"
#include "transport/fibers/stall_monitor.hpp"

namespace bsp::detail {

/// A word on which ranks wait. A rank wakes them by changing it with release ordering.
using Signal = std::atomic<std::uint32_t>;

/// Runs ranks as cooperative fibers on a few worker threads. Rank i stays on worker i mod
/// `worker_count`. It is never preempted by another fiber, so the time between two of its waits is
/// spent on that rank alone. One uninterrupted run of a rank is called a turn.
class FiberScheduler {
 public:
  FiberScheduler(int rank_count, int worker_count, std::size_t stack_bytes);
  FiberScheduler(const FiberScheduler&) = delete;
  FiberScheduler& operator=(const FiberScheduler&) = delete;
  ~FiberScheduler();

  [[nodiscard]] int rank_count() const { return rank_count_; }
  [[nodiscard]] int worker_count() const { return worker_count_; }
  /// The system's ids of the workers. Valid in a `run`, once all ranks have met in an exchange.
  [[nodiscard]] std::vector<pid_t> worker_threads() const;
  [[nodiscard]] bool is_running() const { return !fibers_.empty(); }

  /// Returns the message for a stall, or an empty string for a false alarm. No waiting rank is
  /// resumed during the call.
  using DescribeStall =
      std::function<std::string(Stall, std::span<const FiberState>, double seconds)>;

  /// Enables the monitor thread. A note is printed after a stall of `note_seconds`, and the process
  /// ends after one of `timeout_seconds`, unless that is 0.
  void on_stall(DescribeStall describe, double timeout_seconds, double note_seconds) {
    describe_stall_ = std::move(describe);
    stall_monitor_.emplace(timeout_seconds, note_seconds);
  }

  /// Calls `task(rank)` for every rank; the calling thread is the first worker. `task` must not
  /// throw. If the ranks deadlock, the process ends with a message. Ranks from `active_count` on
  /// take no part in the program, so their waits do not count as stalls.
  void run(FunctionRef<void(int)> task, int active_count = std::numeric_limits<int>::max());

  [[nodiscard]] int rank_with_stack_at(const void* address) const {
    return stacks_.owner_of(address).value_or(0);
  }

  /// Called from `rank`'s fiber when it posts an exchange. Ends the process if the rank cannot be
  /// suspended: on a thread other than its worker, or in an OpenMP region while workers are shared.
  void note_exchange(int rank);
  /// Called from `rank`'s fiber. Suspends it until `signal` differs from `seen`.
  void wait(int rank, const Signal& signal, std::uint32_t seen);
  /// Adds `signal` to those for which the next `wait_for_watched` waits.
  void watch(int rank, std::shared_ptr<const Signal> signal, std::uint32_t seen);
  /// Suspends `rank` until any watched signal has changed, and then clears the list.
  void wait_for_watched(int rank);
  /// Returns once the other ranks of its worker have had a turn.
  void yield(int rank);

 private:
  struct Fiber;
  struct Worker;

  void work(int worker);
  /// Gives a turn to each of the worker's ranks that is ready. Returns whether any was.
  bool take_turns(int worker, int& unfinished_count);
  [[nodiscard]] bool has_ready(int first_rank, int stride) const;
  void idle(int worker);
  void note_stall();
  void take_turn(Worker& worker, Fiber& fiber);

  /// The body of the monitor thread.
  void monitor(StallMonitor& stalls, const std::stop_token& stop);
  /// Calls `visit` with the state of each rank. No turn starts until `visit` returns.
  void inspect(FunctionRef<void(std::span<const FiberState>)> visit);
  /// Prints the stall's message and ends the process, or only prints it for `Stall::long_wait`.
  /// Does nothing if the message is empty.
  void report(Stall stall, double seconds);

  int rank_count_;
  int worker_count_;
  /// Zero if there are more workers than cores, since spinning would then only delay the others.
  int spin_count_;
  Stacks stacks_;
  std::vector<Fiber> fibers_;
  std::vector<Worker> workers_;

  /// Guards the two counts. A worker counts as stalled once it has finished or sleeps, and must
  /// take this mutex before it runs a rank again.
  std::mutex stall_mutex_;
  int stalled_count_ = 0;
  int finished_count_ = 0;

  DescribeStall describe_stall_;
  std::optional<StallMonitor> stall_monitor_;
  /// `inspect` holds the mutex and sets the flag while it reads the fibers, so that no turn starts.
  std::mutex report_mutex_;
  std::atomic<bool> is_reporting_ = false;
};

}  // namespace bsp::detail
