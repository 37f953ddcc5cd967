#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// A stack for each rank, with as much unusable memory below it. Only touched pages take memory.
class Stacks {
 public:
  /// Throws Error, naming the limit of the system that is in the way.
  Stacks(int count, std::size_t stack_bytes);
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks();

  /// Throws UsageError, with what so many ranks would need, if a limit of the system rules them
  /// out.
  static void require_room(int count, std::size_t stack_bytes);

  [[nodiscard]] MutableBytes of(int rank) const;

  /// The rank whose stack, or the gap below it, holds `address`.
  [[nodiscard]] std::optional<int> owner_of(const void* address) const;

  /// While it lives, an overflow on this thread ends the process with a message, and status 1.
  class Watch {
   public:
    explicit Watch(const Stacks& stacks);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    const Stacks* outer_;
    /// Empty if the thread had one.
    std::vector<std::byte> signal_stack_;
  };

  /// Returns if `address` is not below one of the stacks. Safe in a signal handler.
  void end_if_overflow(const void* address) const;

 private:
  std::size_t stack_bytes_;
  /// A stack and its gap. No multiple of 2 MiB, or all stacks' page-table entries would compete for
  /// the same sets of the caches.
  std::size_t slot_bytes_;
  MutableBytes region_;
  std::string advice_;
};

}  // namespace bsp::detail
