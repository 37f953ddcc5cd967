#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <sys/types.h>

namespace bsp::detail {

/// A rank is `testing` if its many latest turns have all ended in a test that failed.
enum class FiberState : std::uint8_t { running, waiting, queued, testing, finished };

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

struct WorkerSample {
  /// Rises with every exchange, and every turn but those of a rank that is testing.
  std::uint64_t event_count;
  bool is_running_a_rank;
  pid_t system_id;
};

/// Only `state` is set for a rank that is running.
struct RankSample {
  FiberState state = FiberState::running;
  std::uint64_t turn_count = 0;
  /// Equal for ranks that wait for the same thing.
  const void* awaited = nullptr;
};

/// Detects, from samples taken at regular ticks, the stalls that the workers cannot detect because
/// they are busy or blocked. A stall's duration is the time for which one rank has run without
/// posting an exchange while another has had no turn.
class StallMonitor {
 public:
  struct Finding {
    Stall stall;
    double seconds = 0;
  };

  /// A `timeout_seconds` of 0 is no limit. The time until a note doubles with each note.
  StallMonitor(double timeout_seconds, double note_seconds)
      : timeout_seconds_(timeout_seconds), note_seconds_(note_seconds) {}

  /// Time is counted in ticks, so that a suspension of the process is not mistaken for a stall.
  [[nodiscard]] double tick_seconds() const;
  /// Forgets all samples, before a run of the ranks.
  void start(int worker_count, int rank_count);
  /// Rank i is on worker i mod `workers.size()`.
  [[nodiscard]] std::vector<Finding> tick(std::span<const WorkerSample> workers,
                                          std::span<const RankSample> ranks);

 private:
  /// Measures how long a counter has been unchanged.
  struct Standstill {
    void update(std::uint64_t count, double elapsed_seconds);

    std::uint64_t seen_count = 0;
    double seconds = 0;
  };

  [[nodiscard]] bool is_blocked_on_locks(std::span<const WorkerSample> workers);

  double timeout_seconds_;
  double note_seconds_;
  std::vector<Standstill> workers_;
  std::vector<Standstill> ranks_;
  std::optional<std::uint64_t> context_switches_;
  double seconds_since_cycle_check_ = 0;
  bool has_noted_ = false;
};

}  // namespace bsp::detail
