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

/// A word that one rank changes, with release, to let others go on.
using Signal = std::atomic<std::uint32_t>;

/// Runs ranks as fibers on a few threads. Rank i stays on worker i mod `worker_count`, and runs
/// until it waits, so the time between two of its waits is its own.
class Crew {
 public:
  Crew(int rank_count, int worker_count, std::size_t stack_bytes);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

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
    /// The only one after which the process goes on.
    long_wait
  };
  enum class RankState : std::uint8_t { running, waiting, queued, finished };
  /// Gives the message, or none for a false alarm. The ranks that wait stay as they are meanwhile.
  using DescribeStall =
      std::function<std::string(Stall, std::span<const RankState>, double seconds)>;

  /// A stall has lasted for as long as one rank has run without posting an exchange, while another
  /// has had no turn. A timeout of 0 is none.
  void on_stall(DescribeStall describe, double timeout_seconds, double note_seconds) {
    describe_stall_ = std::move(describe);
    timeout_seconds_ = timeout_seconds;
    note_seconds_ = note_seconds;
  }

  /// Calls `task(rank)` for every rank; the calling thread is the first worker. `task` must not
  /// throw. If all ranks come to wait for each other, the process ends with a message. The ranks
  /// from `active_count` on only sit out, so nothing holds them up.
  void run(FunctionRef<void(int)> task, int active_count = std::numeric_limits<int>::max());

  [[nodiscard]] int rank_with_stack_at(const void* address) const {
    return stacks_.owner_of(address).value_or(0);
  }

  /// From `rank`'s fiber, as it posts an exchange. Ends the process if it could not wait there.
  void note_exchange(int rank);
  /// From `rank`'s fiber: returns once `signal` no longer holds `seen`.
  void wait(int rank, const Signal& signal, std::uint32_t seen);
  /// Likewise for any of several signals, which are named first.
  void watch(int rank, std::shared_ptr<const Signal> signal, std::uint32_t seen);
  void wait_for_watched(int rank);
  /// Returns once the other ranks of its worker have had a turn.
  void give_way(int rank);

 private:
  struct Fiber;
  struct Worker;

  void work(int worker);
  /// Gives each of the worker's ranks that can go on a turn. Returns whether there was any.
  bool take_turns(int worker, int& unfinished_count);
  [[nodiscard]] bool has_ready(int first_rank, int stride) const;
  void idle(int worker);
  void note_stall();
  void take_turn(Worker& worker, Fiber& fiber);

  /// The thread that finds the stalls which the workers cannot, since they are busy or blocked.
  void monitor(const std::stop_token& stop);
  [[nodiscard]] std::optional<std::uint64_t> sleeps_if_blocked_on_locks() const;
  /// No turn starts until `visit` returns.
  void inspect(FunctionRef<void(std::span<const RankState>)> visit);
  /// Prints the message, if there is one, and then ends the process unless it is a long wait.
  void report(Stall stall, double seconds);

  int rank_count_;
  int active_count_ = 0;
  int worker_count_;
  /// With more workers than cores, spinning only delays the others.
  int spin_count_;
  Stacks stacks_;
  std::vector<Fiber> fibers_;
  std::vector<Worker> workers_;

  /// A stalled worker has finished or sleeps, and takes the mutex before it runs a rank again.
  std::mutex stall_mutex_;
  int stalled_count_ = 0;
  int finished_count_ = 0;

  DescribeStall describe_stall_;
  double timeout_seconds_ = 0;
  double note_seconds_ = 0;
  /// Held, and set, while `inspect` reads the ranks, and no turn starts then.
  std::mutex report_mutex_;
  std::atomic<bool> is_reporting_ = false;
};

}  // namespace bsp::detail
