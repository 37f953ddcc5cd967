#include "core/memory/memory_scope.hpp"

namespace bsp::detail {

RankMemory* running_rank_memory() noexcept {
  const Payer* payer = payer_of_thread != nullptr ? *payer_of_thread() : nullptr;
  return payer != nullptr ? payer->rank.load(std::memory_order_relaxed) : nullptr;
}

void MemoryScope::enter(MemoryUser user) noexcept {
  payer_ = *payer_of_thread();
  if (payer_ == nullptr) return;
  outer_heap_ = payer_->heap.load(std::memory_order_relaxed);
  outer_rank_ = payer_->rank.load(std::memory_order_relaxed);
  const bool counts_heap = user == MemoryUser::program && outer_rank_ != nullptr;
  payer_->heap.store(counts_heap ? &outer_rank_->program : nullptr, std::memory_order_release);
  if (user == MemoryUser::nobody) payer_->rank.store(nullptr, std::memory_order_relaxed);
}

void MemoryScope::leave() noexcept {
  payer_->heap.store(outer_heap_, std::memory_order_release);
  payer_->rank.store(outer_rank_, std::memory_order_relaxed);
}

void MemoryCharge::raise_to(std::size_t used_bytes, std::size_t capacity_bytes,
                            MemoryAccount RankMemory::* account) noexcept {
  if (account_ == nullptr) {
    RankMemory* const rank = running_rank_memory();
    bytes_ = rank == nullptr ? capacity_bytes : 0;
    if (rank == nullptr) return;
    account_ = &(rank->*account);
  }
  account_->add(static_cast<std::int64_t>(used_bytes - bytes_));
  bytes_ = used_bytes;
}

}  // namespace bsp::detail
