#include "core/memory/memory_count.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <new>

#include <dlfcn.h>

#include "core/memory/memory_scope.hpp"

namespace bsp::detail {
namespace {

/// Pays for the code around the blocks.
const MemoryAccount* outside_account = nullptr;

/// A program may have its own malloc or operator new, which the counter would not see.
bool sees_allocations(Payer& payer) {
  static MemoryAccount trial;
  MemoryAccount* const usual = payer.heap.exchange(&trial);
  void* volatile from_new = ::operator new(1);
  void* volatile from_malloc = std::malloc(1);
  const bool sees_both = trial.held_bytes() == 2;
  std::free(from_malloc);
  ::operator delete(from_new);
  payer.heap = usual;
  return sees_both;
}

void find_heap_counter() {
  const auto found = reinterpret_cast<PayerOfThread>(dlsym(RTLD_DEFAULT, heap_counter_symbol));
  if (found == nullptr) {
    // Or the program's next call of dlerror would report this lookup.
    dlerror();
    return;
  }
  Payer* const payer = *found();
  if (payer == nullptr || !sees_allocations(*payer)) return;
  outside_account = payer->heap;
  payer_of_thread = found;
}

}  // namespace

bool MemoryCount::is_possible() {
  static std::once_flag searched;
  std::call_once(searched, find_heap_counter);
  return payer_of_thread != nullptr;
}

MemoryCount& MemoryCount::create(int rank_count, int worker_count) {
  return *new MemoryCount(rank_count, worker_count);
}

MemoryCount::MemoryCount(int rank_count, int worker_count)
    : ranks_(rank_count), workers_(worker_count) {
  for (RankMemory& rank : ranks_) rank.count = this;
}

const MemoryCount* MemoryCount::of_running_rank() {
  const RankMemory* rank = running_rank_memory();
  return rank != nullptr ? rank->count : nullptr;
}

void MemoryCount::begin_block() {
  outside_bytes_ = outside_account->held_bytes();
  for (RankMemory& rank : ranks_) {
    rank.program.restart_peak();
    rank.runtime.restart_peak();
  }
}

void MemoryCount::enter(int rank) {
  // The first worker keeps its Payer, which an OpenMP team from before the block may share.
  Payer*& payer = *payer_of_thread();
  if (payer == nullptr) payer = &workers_[rank % workers_.size()];
  payer->rank = &ranks_[rank];
}

MemoryPeaks MemoryCount::peaks() const {
  // Under MPI every process runs the code around the blocks.
  std::int64_t program_bytes = outside_account->peak_bytes();
  std::int64_t runtime_bytes = 0;
  std::int64_t fullest_bytes = 0;
  std::int64_t other_bytes = 0;
  for (const RankMemory& rank : ranks_) {
    const std::int64_t own_bytes =
        std::max(outside_account->peak_bytes(), outside_bytes_ + rank.program.peak_bytes()) +
        rank.runtime.peak_bytes();
    other_bytes = std::max(other_bytes, std::min(fullest_bytes, own_bytes));
    fullest_bytes = std::max(fullest_bytes, own_bytes);
    program_bytes = std::max(program_bytes, outside_bytes_ + rank.program.peak_bytes());
    runtime_bytes = std::max(runtime_bytes, rank.runtime.peak_bytes());
  }
  return {static_cast<std::uint64_t>(program_bytes), static_cast<std::uint64_t>(runtime_bytes),
          static_cast<std::uint64_t>(other_bytes)};
}

}  // namespace bsp::detail
