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
  [[nodiscard]] bool is_running() const { return !fibers_.empty(); }

  enum class Stall : std::uint8_t {
    /// Every rank waits for another.
    deadlock,
    /// Some ranks have waited in different places for a while. Only their states can tell whether
    /// that is a deadlock.
    suspected_cycle,
    /// The ranks that run are blocked on locks that no thread is left to release.
    lock,
    timeout,
    /// A wait is long enough for a note. This is the only stall that is reported without ending the
    /// process.
    long_wait
  };
  enum class FiberState : std::uint8_t { running, waiting, queued, finished };
  /// Returns the message for a stall, or an empty string for a false alarm. No waiting rank is
  /// resumed during the call.
  using DescribeStall =
      std::function<std::string(Stall, std::span<const FiberState>, double seconds)>;

  /// Enables the monitor thread. A stall's duration is the time for which one rank has run without
  /// posting an exchange while another has had no turn. A note is printed after `note_seconds`, and
  /// the process ends after `timeout_seconds`, unless that is 0.
  void on_stall(DescribeStall describe, double timeout_seconds, double note_seconds) {
    describe_stall_ = std::move(describe);
    timeout_seconds_ = timeout_seconds;
    note_seconds_ = note_seconds;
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
  struct Standstills;
  struct RankWaits;

  void work(int worker);
  /// Gives a turn to each of the worker's ranks that is ready. Returns whether any was.
  bool take_turns(int worker, int& unfinished_count);
  [[nodiscard]] bool has_ready(int first_rank, int stride) const;
  void idle(int worker);
  void note_stall();
  void take_turn(Worker& worker, Fiber& fiber);

  /// The body of the monitor thread, which detects the stalls that the workers cannot detect
  /// because they are busy or blocked.
  void monitor(const std::stop_token& stop);
  /// Adds a tick to the standstill of each rank that has had no turn since the last one.
  RankWaits measure_waits(Standstills& standstills, double tick_seconds);
  [[nodiscard]] std::optional<std::uint64_t> sleeps_if_blocked_on_locks() const;
  /// Calls `visit` with the state of each rank. No turn starts until `visit` returns.
  void inspect(FunctionRef<void(std::span<const FiberState>)> visit);
  /// Prints the stall's message and ends the process, or only prints it for `Stall::long_wait`.
  /// Does nothing if the message is empty.
  void report(Stall stall, double seconds);

  int rank_count_;
  int active_count_ = 0;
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
  double timeout_seconds_ = 0;
  double note_seconds_ = 0;
  /// `inspect` holds the mutex and sets the flag while it reads the fibers, so that no turn starts.
  std::mutex report_mutex_;
  std::atomic<bool> is_reporting_ = false;
};

}  // namespace bsp::detail
