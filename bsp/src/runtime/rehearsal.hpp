#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <bsp/runtime/environment.hpp>

#include "core/ending.hpp"
#include "transport/fibers/crew.hpp"

namespace bsp::detail {

/// A standalone job whose ranks are fibers of this process. The code around the blocks runs once;
/// inside, each rank has an Environment of its own. Any failure is printed, and ends the process.
class Rehearsal {
 public:
  explicit Rehearsal(const Options& options);

  [[nodiscard]] int size() const { return crew_->rank_count(); }
  void spawn(int p, Block block, std::source_location location);
  [[noreturn]] static void give_up(const std::string& cause);

 private:
  void start_grace(const std::string& cause);
  [[nodiscard]] std::string describe(Crew::Stall stall, std::span<const Crew::RankState> ranks,
                                     double seconds);
  void on_exit_call(int status) const;

  std::unique_ptr<Crew> crew_;
  std::vector<std::shared_ptr<Session>> sessions_;
  std::mutex failure_mutex_;
  std::string first_failure_;
  std::optional<ExitWatch> exit_watch_;
};

}  // namespace bsp::detail
