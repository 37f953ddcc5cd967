#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "core/clock.hpp"
#include "core/own_mpi_calls.hpp"

namespace bsp::detail {

/// Measures the time and memory of a host application between its calls of one Environment. It
/// starts when the first such call returns.
class HostClock {
 public:
  /// Stops the clock for the length of a call. Calls may nest, and `clock` may be null.
  class Pause {
   public:
    explicit Pause(std::shared_ptr<HostClock> clock) : clock_(std::move(clock)) {
      if (clock_) clock_->enter_call();
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (clock_) clock_->leave_call();
    }

   private:
    std::shared_ptr<HostClock> clock_;
    InRuntime in_runtime_;
  };

  /// Leaves out a sync that the host made outside a block. Does nothing inside a Pause.
  void skip(Nanoseconds from, Nanoseconds to);
  /// Returns the host's time since the last call.
  [[nodiscard]] Nanoseconds take() { return std::exchange(untaken_, 0); }
  /// The most memory that the process held when the host called.
  [[nodiscard]] std::uint64_t most_bytes() const { return most_bytes_; }

 private:
  void enter_call();
  void leave_call();

  int depth_ = 0;
  std::optional<Nanoseconds> running_since_;
  Nanoseconds untaken_ = 0;
  Nanoseconds since_memory_was_read_ = 0;
  std::uint64_t most_bytes_ = 0;
};

}  // namespace bsp::detail
