#pragma once

#include <memory>
#include <vector>

#include <bsp/runtime/environment.hpp>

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
  std::unique_ptr<Crew> crew_;
  std::vector<std::shared_ptr<Session>> sessions_;
};

}  // namespace bsp::detail
