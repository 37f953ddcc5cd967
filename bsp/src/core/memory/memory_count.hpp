#pragma once

#include <cstdint>
#include <vector>

#include "core/memory/heap_counter.hpp"

namespace bsp::detail {

class MemoryCount;

/// What one rank of a rehearsal has allocated.
struct alignas(64) RankMemory {
  /// The program's heap, and the contents of its containers.
  MemoryAccount program;
  /// The buffers of requests and collectives.
  MemoryAccount runtime;
  const MemoryCount* count = nullptr;
};

/// The largest peaks of any rank. See Ledger::program_bytes.
struct MemoryPeaks {
  std::uint64_t program_bytes = 0;
  std::uint64_t runtime_bytes = 0;
  /// Both together, on the second fullest rank.
  std::uint64_t other_bytes = 0;
};

/// The memory accounts of the ranks of one rehearsal.
class MemoryCount {
 public:
  /// Whether the heap counter is preloaded and sees this program's allocations. The first call must
  /// come before any rank runs.
  [[nodiscard]] static bool is_possible();
  /// The result is never freed; see Payer. Requires `is_possible`.
  [[nodiscard]] static MemoryCount& create(int rank_count, int worker_count);
  /// The count of the rank that this thread is running, or null.
  [[nodiscard]] static const MemoryCount* of_running_rank();

  /// Restarts the ranks' peaks. The thread that calls it must be the first worker.
  void begin_block();
  /// Called from `rank`'s fiber when it starts. Charges the rank for this thread's buffers, and for
  /// its heap inside a ProgramMemory scope. The fiber must wait only in an UncountedMemory scope.
  void enter(int rank);
  [[nodiscard]] MemoryPeaks peaks() const;

 private:
  struct alignas(64) WorkerPayer : Payer {};

  MemoryCount(int rank_count, int worker_count);

  std::vector<RankMemory> ranks_;
  std::vector<WorkerPayer> workers_;
  /// What the code around the blocks held when this block began.
  std::int64_t outside_bytes_ = 0;
};

}  // namespace bsp::detail
