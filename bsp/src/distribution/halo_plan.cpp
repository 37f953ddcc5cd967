#include "distribution/halo_plan.hpp"

#include <algorithm>
#include <tuple>

namespace bsp::detail {

std::vector<std::size_t> HaloPlan::borrow(const Distribution& distribution,
                                          const IndexList& needed) {
  std::vector<std::tuple<int, std::size_t, std::size_t>> ghosts;
  ghosts.reserve(needed.count);
  for (std::size_t i = 0; i < needed.count; ++i) {
    const auto [rank, local] = distribution.locate(needed[i]);
    ghosts.emplace_back(rank, local, i);
  }
  if (!std::ranges::is_sorted(ghosts)) std::ranges::sort(ghosts);

  std::vector<std::size_t> wanted;
  std::vector<std::size_t> slots(needed.count);
  std::vector<std::size_t> first_ghosts;
  for (const auto& [rank, local, i] : ghosts) {
    if (partners_.empty() || partners_.back().rank != rank)
      partners_.push_back({.rank = rank, .borrowed = {wanted.size(), 0}});
    Run& run = partners_.back().borrowed;
    if (run.count > 0 && wanted.back() == local) {
      repeats_.push_back({wanted.size() - 1, i});
    } else {
      wanted.push_back(local);
      first_ghosts.push_back(i);
      ++run.count;
    }
    slots[i] = wanted.size() - 1;
    is_in_order_ = is_in_order_ && slots[i] == i;
  }
  ghost_count_ = needed.count;
  slot_count_ = wanted.size();
  if (!is_in_order_) {
    slots_of_ghosts_ = GatherList(slots);
    first_ghosts_of_slots_ = GatherList(first_ghosts);
  }
  return wanted;
}

void HaloPlan::lend(int rank, std::size_t count) {
  borrowers_.push_back({.rank = rank, .lent = {lent_.size(), count}});
  lent_.resize(lent_.size() + count);
}

std::span<std::size_t> HaloPlan::lent_to(int rank) {
  const Run run = std::ranges::lower_bound(borrowers_, rank, {}, &Partner::rank)->lent;
  return std::span(lent_).subspan(run.first, run.count);
}

void HaloPlan::finish() {
  const auto owner_count = std::ssize(partners_);
  for (Partner& borrower : std::exchange(borrowers_, {})) {
    borrower.lent_list = GatherList(lent().subspan(borrower.lent.first, borrower.lent.count));
    const auto owners = std::span(partners_).first(owner_count);
    const auto same = std::ranges::lower_bound(owners, borrower.rank, {}, &Partner::rank);
    if (same != owners.end() && same->rank == borrower.rank) {
      borrower.borrowed = same->borrowed;
      *same = std::move(borrower);
    } else {
      partners_.push_back(std::move(borrower));
    }
  }
  std::ranges::inplace_merge(partners_, partners_.begin() + owner_count, {}, &Partner::rank);
}

void HaloPlan::collect(std::byte* slots, const std::byte* ghosts, std::size_t element_bytes,
                       const Accumulator& accumulator) const {
  first_ghosts_of_slots_.gather(slots, ghosts, element_bytes);
  for (const auto& [slot, ghost] : repeats_)
    accumulator.apply(accumulator.op, slots, {&slot, 1}, ghosts + (ghost * element_bytes));
}

}  // namespace bsp::detail
