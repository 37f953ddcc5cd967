#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <bsp/runtime/environment.hpp>

#include "core/memory/memory_count.hpp"
#include "core/process_exit.hpp"
#include "transport/fibers/fiber_scheduler.hpp"

namespace bsp::detail {

/// A standalone job whose ranks are fibers of this process. The code around the blocks runs once;
/// inside, each rank has an Environment of its own. Any failure is printed, and ends the process.
class Rehearsal {
 public:
  Rehearsal(const Options& options, bool counts_memory);

  [[nodiscard]] int size() const { return scheduler_->rank_count(); }
  void spawn(int p, Block block, std::source_location location);
  /// Prints `cause` and exits with a failure status.
  [[noreturn]] static void give_up(const std::string& cause);

 private:
  /// On the first failure, starts a timer that ends the process after `grace_seconds`.
  void start_grace(const std::string& cause);
  /// Returns the message for a stall that the scheduler has found, or an empty string if a
  /// suspected cycle is not a deadlock.
  [[nodiscard]] std::string describe(Stall stall, std::span<const FiberState> ranks,
                                     double seconds);
  void on_exit_call(int status) const;

  std::unique_ptr<FiberScheduler> scheduler_;
  std::vector<std::shared_ptr<Session>> sessions_;
  /// Null if memory is not counted.
  MemoryCount* memory_ = nullptr;
  std::mutex failure_mutex_;
  std::string first_failure_;
  std::optional<ExitWatch> exit_watch_;
};

}  // namespace bsp::detail
