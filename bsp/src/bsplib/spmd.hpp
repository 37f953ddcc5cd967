#pragma once

#include <memory>
#include <optional>

#include "bsplib/messages.hpp"
#include "bsplib/remote_memory.hpp"
#include "runtime/superstep/team.hpp"

namespace bsp::bsplib {

/// The state of one BSPlib process from bsp_begin to bsp_end.
class Spmd {
 public:
  explicit Spmd(std::shared_ptr<detail::Engine> engine);

  [[nodiscard]] std::uint64_t superstep() const { return team_.superstep(); }
  [[nodiscard]] int rank() const { return world_.rank(); }
  [[nodiscard]] int size() const { return world_.size(); }
  [[nodiscard]] double seconds() const { return detail::to_seconds(detail::now() - start_); }
  [[nodiscard]] RemoteMemory& memory() { return *memory_; }
  [[nodiscard]] Messages& messages() { return messages_; }

  /// Ends the superstep. `line` is the call site, as in "src/fft.c:52".
  void sync(const char* line);
  /// Runs a last superstep, which counts the pending requests and drops them, and closes the
  /// ledger. Returns the transport if it can be reused.
  [[nodiscard]] std::unique_ptr<detail::Transport> end();

 private:
  void apply_changes(std::span<const detail::Share> shares);

  std::shared_ptr<detail::Engine> engine_;
  detail::Team& team_;
  World world_;
  std::unique_ptr<RemoteMemory> memory_;
  Messages messages_;
  detail::Nanoseconds start_ = detail::now();
  const char* recent_line_ = nullptr;
  Site site_{std::source_location()};
  /// Members, since building them in each call would measurably slow an empty superstep.
  detail::Call call_{.operation = "bsp_sync", .site = site_, .is_recorded_as_sync = true};
  detail::Contribution contribution_;
  detail::Buffer changes_;
};

}  // namespace bsp::bsplib
