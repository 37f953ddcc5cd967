#pragma once

#include <optional>
#include <vector>

#include "core/buffer.hpp"
#include "runtime/requests/storage.hpp"

namespace bsp::detail {

/// A queue's messages on one rank, in two buffers: those that have arrived and are pending, and
/// those that the last `receive` returned.
class ReceiveBuffer {
 public:
  explicit ReceiveBuffer(std::size_t alignment) : arrived_(alignment), received_(alignment) {}

  /// Reserves `size_bytes` after the pending messages, and returns their address. See Storage for
  /// `transport`.
  [[nodiscard]] std::byte* make_room(std::size_t size_bytes, Transport* transport);
  /// Appends `count` messages. They are not copied if they are already where `make_room` pointed.
  void add(int source, Bytes messages, std::size_t count);

  [[nodiscard]] std::size_t pending_count() const { return count_of(arrived_runs_); }
  /// Returns all pending messages. They stay valid until the next call.
  [[nodiscard]] MutableBytes receive();
  [[nodiscard]] std::size_t received_count() const { return count_of(received_runs_); }
  /// The rank that sent a message, given its index in the result of the last `receive`.
  [[nodiscard]] int sender(std::size_t message) const;

  /// Whether either buffer is large enough for `trim` to shrink it.
  [[nodiscard]] bool has_much_room() const {
    return std::max(arrived_.capacity_bytes(), received_.capacity_bytes()) > Buffer::idle_bytes;
  }
  /// Frees the capacity that has not been needed since the last call. No message is moved, so the
  /// result of `receive` stays valid.
  void trim();
  void release() noexcept;

 private:
  /// Consecutive messages from one rank, up to the message numbered `end`.
  struct Run {
    int rank;
    std::size_t end;
  };

  [[nodiscard]] static std::size_t count_of(const std::vector<Run>& runs) {
    return runs.empty() ? 0 : runs.back().end;
  }

  Storage arrived_;
  Storage received_;
  std::vector<Run> arrived_runs_;
  std::vector<Run> received_runs_;
  /// The peak size of the pending messages since the last `trim`.
  std::size_t recent_bytes_ = 0;
};

}  // namespace bsp::detail
