#pragma once

#include <optional>
#include <vector>

#include "core/buffer.hpp"
#include "runtime/storage.hpp"

namespace bsp::detail {

/// A queue's messages on one rank: those that wait, and those that it last handed out.
class Mailbox {
 public:
  explicit Mailbox(std::size_t alignment) : arrived_(alignment), received_(alignment) {}

  /// Returns room for the next `size_bytes` that are to be added.
  [[nodiscard]] std::byte* make_room(std::size_t size_bytes, Transport* transport);
  /// `messages` may lie in their room already.
  void add(int source, Bytes messages, std::size_t count);

  [[nodiscard]] std::size_t pending_count() const { return count_of(arrived_runs_); }
  /// Valid until the next call.
  [[nodiscard]] MutableBytes receive();
  [[nodiscard]] std::size_t received_count() const { return count_of(received_runs_); }
  /// Of one of those received.
  [[nodiscard]] int sender(std::size_t message) const;

  /// Whether `trim` could ever give anything back before more messages arrive.
  [[nodiscard]] bool has_much_room() const {
    return std::max(arrived_.capacity_bytes(), received_.capacity_bytes()) > Buffer::idle_bytes;
  }
  /// Gives back the room that has not been needed since the last call. What was handed out has to
  /// stay until the next `receive`.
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
  /// The most that has waited since the last `trim`.
  std::size_t recent_bytes_ = 0;
};

}  // namespace bsp::detail
