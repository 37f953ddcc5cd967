#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/memory/memory_count.hpp"

// Tells the program's memory from the runtime's. Unless a rehearsal is being counted, a scope costs
// the test of a pointer.

namespace bsp::detail {

/// Null until MemoryCount::is_possible has found the heap counter.
inline PayerOfThread payer_of_thread = nullptr;

/// The accounts of the rank that this thread is running. Null if nothing is counted here.
[[nodiscard]] RankMemory* running_rank_memory() noexcept;

enum class MemoryUser : std::uint8_t { program, runtime, nobody };

/// Sets who uses the memory that this thread allocates, until it is destroyed. A block is always
/// given back to the account that paid for it.
class MemoryScope {
 public:
  MemoryScope(const MemoryScope&) = delete;
  MemoryScope& operator=(const MemoryScope&) = delete;

 protected:
  explicit MemoryScope(MemoryUser user) {
    if (payer_of_thread != nullptr) [[unlikely]]
      enter(user);
  }
  ~MemoryScope() {
    if (payer_ != nullptr) [[unlikely]]
      leave();
  }

 private:
  void enter(MemoryUser user) noexcept;
  void leave() noexcept;

  Payer* payer_ = nullptr;
  MemoryAccount* outer_heap_ = nullptr;
  RankMemory* outer_rank_ = nullptr;
};

/// The running rank's program pays for the heap. Has no effect inside UncountedMemory.
struct ProgramMemory : MemoryScope {
  ProgramMemory() : MemoryScope(MemoryUser::program) {}
};

/// Only a MemoryCharge is counted, and not the heap, whose use by the runtime depends on timing.
struct RuntimeMemory : MemoryScope {
  RuntimeMemory() : MemoryScope(MemoryUser::runtime) {}
};

/// Nothing is counted: for memory that a process under MPI would not need. Other ranks may run on
/// the thread meanwhile.
struct UncountedMemory : MemoryScope {
  UncountedMemory() : MemoryScope(MemoryUser::nobody) {}
};

/// The bytes in use in one buffer, charged to the rank that first used it. A buffer's capacity is
/// not charged: it grows in jumps, and pages that were never written take no memory.
class MemoryCharge {
 public:
  MemoryCharge() = default;
  MemoryCharge(MemoryCharge&& other) noexcept { swap(other); }
  MemoryCharge& operator=(MemoryCharge&& other) noexcept {
    MemoryCharge(std::move(other)).swap(*this);
    return *this;
  }
  ~MemoryCharge() { lower_to(0); }

  /// Up to this size the buffer need not call `raise_to`.
  [[nodiscard]] std::size_t covered_bytes() const { return bytes_; }
  /// Where nothing is counted, this covers all of `capacity_bytes` at once.
  void raise_to(std::size_t used_bytes, std::size_t capacity_bytes,
                MemoryAccount RankMemory::* account) noexcept;
  void lower_to(std::size_t kept_bytes) noexcept {
    if (kept_bytes >= bytes_) return;
    if (account_ != nullptr) account_->add(-static_cast<std::int64_t>(bytes_ - kept_bytes));
    bytes_ = kept_bytes;
  }

  void swap(MemoryCharge& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(bytes_, other.bytes_);
  }

 private:
  MemoryAccount* account_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace bsp::detail
