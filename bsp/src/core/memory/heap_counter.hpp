#pragma once

#include <atomic>
#include <cstdint>

// The interface between the runtime and the library that `bsp rehearse` preloads to count calls of
// malloc (heap_counter/). A program may be built with another release than the tool, so any change
// here needs a new `heap_counter_symbol`.

namespace bsp::detail {

/// The bytes that one owner holds, and the most that it has held. Any thread may change it.
class MemoryAccount {
 public:
  void add(std::int64_t bytes) {
    raise_peak(held_bytes_.fetch_add(bytes, std::memory_order_relaxed) + bytes);
  }
  /// Counts `bytes` as held for an instant.
  void add_briefly(std::int64_t bytes) { raise_peak(held_bytes() + bytes); }
  void restart_peak() { peak_bytes_.store(held_bytes(), std::memory_order_relaxed); }

  [[nodiscard]] std::int64_t held_bytes() const {
    return held_bytes_.load(std::memory_order_relaxed);
  }
  [[nodiscard]] std::int64_t peak_bytes() const {
    return peak_bytes_.load(std::memory_order_relaxed);
  }

 private:
  void raise_peak(std::int64_t bytes) {
    std::int64_t peak = peak_bytes();
    while (peak < bytes && !peak_bytes_.compare_exchange_weak(peak, bytes)) continue;
  }

  std::atomic<std::int64_t> held_bytes_ = 0;
  std::atomic<std::int64_t> peak_bytes_ = 0;
};

struct RankMemory;

/// Says whom a thread's allocations are charged to. The threads that it starts share its Payer, so
/// an OpenMP team charges whichever rank its first thread is running. A Payer and its accounts must
/// never be freed, since blocks and threads may outlive any rehearsal.
struct Payer {
  /// Pays for malloc. Null while that is not counted.
  std::atomic<MemoryAccount*> heap = nullptr;
  /// The running rank, if any. Only the runtime uses it.
  std::atomic<RankMemory*> rank = nullptr;
};

/// Returns the address of the calling thread's pointer to its Payer, which is null on a thread that
/// is not counted. The main thread starts with a Payer.
using PayerOfThread = Payer** (*)();
inline constexpr const char* heap_counter_symbol = "bsp_heap_counter_1";

}  // namespace bsp::detail
