#include "transport/reduction_tree.hpp"

namespace bsp::detail {
namespace {

bool are_siblings(const Share& left, const Share& right, int rank_count) {
  // Only the last subtree can be incomplete, so the left one's width is a power of two.
  const auto width = static_cast<unsigned>(left.rank_count);
  return (static_cast<unsigned>(left.first_rank) & width) == 0 &&
         right.first_rank == left.first_rank + left.rank_count &&
         right.rank_count == std::min(left.rank_count, rank_count - right.first_rank);
}

}  // namespace

std::span<const Share> SubtreeFolder::fold(std::span<const Share> shares, int rank_count,
                                           Combiner combiner, std::byte* whole) {
  stack_.clear();
  if (shares.empty()) return stack_;
  const std::size_t value_bytes = shares.front().bytes.size();
  values_.clear();
  values_.resize(shares.size() * value_bytes);

  for (const Share& share : shares) {
    stack_.push_back(share);
    while (stack_.size() > 1 && are_siblings(stack_.end()[-2], stack_.back(), rank_count)) {
      const Share& right = stack_.back();
      Share& left = stack_.end()[-2];
      std::byte* value = values_.data() + ((stack_.size() - 2) * value_bytes);
      left.rank_count += right.rank_count;
      if (whole != nullptr && left.rank_count == rank_count) value = whole;
      combiner(value, left.bytes.data(), right.bytes.data(), value_bytes);
      left.bytes = {value, value_bytes};
      stack_.pop_back();
    }
  }
  if (whole != nullptr && stack_[0].bytes.data() != whole) copy_short_bytes(whole, stack_[0].bytes);
  return stack_;
}

std::span<const Share> SubtreeFolder::try_to_fold(std::span<const Share> shares, int rank_count,
                                                  const Control& control, Combiner combiner) {
  try {
    return combiner && control.is_ok() ? fold(shares, rank_count, combiner) : shares;
  } catch (...) {
    return shares;
  }
}

void keep_largest_subtrees(std::vector<Share>& shares) {
  std::ranges::sort(shares, {}, [](const Share& share) {
    return std::pair(share.first_rank, -share.rank_count);
  });
  std::size_t kept = 0;
  int covered_until = 0;
  for (const Share& share : shares) {
    if (share.first_rank < covered_until) continue;
    covered_until = share.first_rank + share.rank_count;
    shares[kept++] = share;
  }
  shares.resize(kept);
}

}  // namespace bsp::detail
