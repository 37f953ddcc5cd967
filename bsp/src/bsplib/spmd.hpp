#pragma once

#include <memory>
#include <optional>

#include "bsplib/messages.hpp"
#include "bsplib/remote_memory.hpp"
#include "runtime/engine.hpp"

namespace bsp::bsplib {

/// One process from bsp_begin to bsp_end.
class Spmd {
 public:
  explicit Spmd(std::shared_ptr<detail::Engine> engine);

  [[nodiscard]] const detail::Engine& engine() const { return *engine_; }
  [[nodiscard]] int rank() const { return world_.rank(); }
  [[nodiscard]] int size() const { return world_.size(); }
  [[nodiscard]] double seconds() const { return detail::to_seconds(detail::now() - start_); }
  [[nodiscard]] RemoteMemory& memory() { return *memory_; }
  [[nodiscard]] Messages& messages() { return messages_; }

  /// `line` is as "src/fft.c:52".
  void sync(const char* line);
  /// Counts the last superstep's requests, and drops them. Returns the transport.
  [[nodiscard]] std::unique_ptr<detail::Transport> end();

 private:
  void apply_changes(std::span<const detail::Share> shares);

  std::shared_ptr<detail::Engine> engine_;
  World world_;
  std::unique_ptr<RemoteMemory> memory_;
  Messages messages_;
  detail::Nanoseconds start_ = detail::now();
  const char* recent_line_ = nullptr;
  Site site_{std::source_location()};
  /// Kept, since making it anew would show in an empty superstep.
  detail::Call call_{.operation = "bsp_sync", .site = site_, .is_plain = true};
  detail::Contribution contribution_;
  detail::Buffer changes_;
};

}  // namespace bsp::bsplib
