#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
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

  enum class Stall : std::uint8_t { deadlock, timeout };
  /// Gives the message with which the process ends. The ranks that wait stay as they are meanwhile.
  using DescribeStall = std::function<std::string(Stall, const std::vector<bool>& waits)>;

  /// With a timeout above 0, it is also a stall if a rank waits, and for that long no rank has
  /// begun or ended a wait.
  void on_stall(DescribeStall describe, double timeout_seconds) {
    describe_stall_ = std::move(describe);
    timeout_seconds_ = timeout_seconds;
  }

  /// Calls `task(rank)` for every rank; the calling thread is the first worker. `task` must not
  /// throw. If all ranks come to wait for each other, the process ends with a message.
  void run(FunctionRef<void(int)> task);

  [[nodiscard]] int rank_with_stack_at(const void* address) const {
    return stacks_.owner_of(address).value_or(0);
  }

  /// From `rank`'s fiber: returns once `signal` no longer holds `seen`.
  void wait(int rank, const Signal& signal, std::uint32_t seen);
  /// Likewise for any of several signals, which are named first.
  void watch(int rank, std::shared_ptr<const Signal> signal, std::uint32_t seen);
  void wait_for_watched(int rank);
  /// Returns once the other ranks of its worker have had a turn.
  void give_way(int rank);

 private:
  struct Fiber;

  void work(int worker);
  /// Gives each of the worker's ranks that can go on a turn. Returns whether there was any.
  bool take_turns(int worker, int& unfinished_count);
  [[nodiscard]] bool has_ready(int first_rank, int stride) const;
  void idle(int worker);
  void note_stall();
  void take_timed_turn(int worker, Fiber& fiber);
  void watch_the_time(const std::stop_token& stop);
  [[noreturn]] void end_in(Stall stall, const std::vector<bool>& waits) const;

  int rank_count_;
  int worker_count_;
  /// With more workers than cores, spinning only delays the others.
  int spin_count_;
  Stacks stacks_;
  std::vector<Fiber> fibers_;

  /// A stalled worker has finished or sleeps, and takes the mutex before it runs a rank again.
  std::mutex stall_mutex_;
  int stalled_count_ = 0;
  int finished_count_ = 0;

  DescribeStall describe_stall_;
  double timeout_seconds_ = 0;
  /// With a timeout: which fiber each worker runs, and how often that has changed.
  std::mutex turn_mutex_;
  std::vector<const Fiber*> running_;
  std::uint64_t turn_count_ = 0;
};

}  // namespace bsp::detail
