#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <bsp/core/bytes.hpp>

namespace bsp::detail {

/// The fiber stacks, one for each rank. Below each is a guard region at least as large as the
/// stack. Only pages that are touched use physical memory.
class Stacks {
 public:
  /// Throws Error, naming the system limit that prevents the allocation.
  Stacks(int count, std::size_t stack_bytes);
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks();

  /// Throws UsageError if a system limit rules out `count` stacks. The message says what they need.
  static void require_room(int count, std::size_t stack_bytes);

  [[nodiscard]] MutableBytes of(int rank) const;

  /// The rank whose stack or guard region contains `address`.
  [[nodiscard]] std::optional<int> owner_of(const void* address) const;

  /// While a Watch exists, a stack overflow on its thread ends the process with a message and exit
  /// status 1.
  class Watch {
   public:
    explicit Watch(const Stacks& stacks);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    const Stacks* outer_;
    /// The alternate stack for the signal handler. Empty if the thread already had one.
    std::vector<std::byte> signal_stack_;
  };

  /// Ends the process with a message if the faulting `address` belongs to a stack or its guard
  /// region, and otherwise returns. Async-signal-safe.
  void end_if_overflow(const void* address) const;

 private:
  std::size_t stack_bytes_;
  /// The size of a stack and its guard region. It avoids multiples of 2 MiB, with which the
  /// page-table entries of all stacks would map to the same cache sets.
  std::size_t slot_bytes_;
  MutableBytes region_;
  std::string advice_;
};

}  // namespace bsp::detail
