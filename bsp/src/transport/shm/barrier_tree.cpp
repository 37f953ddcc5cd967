#include "transport/shm/barrier_tree.hpp"

namespace bsp::detail {
namespace {

constexpr std::uint64_t all_readers = ~std::uint64_t{0};

}  // namespace

BarrierTree::BarrierTree(int rank, int size, int radix) : rank_(rank), size_(size), radix_(radix) {
  for (int child = rank + 1; child < rank + subtree_size(rank); child += subtree_size(child))
    children_.push_back(child);
}

int BarrierTree::subtree_size(int first) const {
  int width = 1;
  while (width < size_ && first % (width * radix_) == 0) width *= radix_;
  return std::min(width, size_ - first);
}

void BarrierTree::begin(const Outbound& outbound, bool is_share_for_all) {
  control_ = outbound.control;
  combiner_ = outbound.combiner;
  is_empty_ = outbound.segments.empty() && outbound.share.empty();
  is_reducible_ = combiner_ && outbound.segments.empty() && !is_empty_ &&
                  outbound.share.size() <= ShmHead::single_message_bytes;
  terms_.assign({{rank_, 1, outbound.share}});
  std::uint64_t readers = 0;
  if (!outbound.share.empty())
    readers = outbound.is_share_for_rank_0 && !is_share_for_all ? 1 : all_readers;
  for (const Segment& segment : outbound.segments)
    readers |= std::uint64_t{1} << (segment.rank % 64);
  readers_.assign({readers});
}

void BarrierTree::add_child(const ShmSummary& summary) {
  using enum ShmSummary::Contents;
  const int first = rank_ + static_cast<int>(readers_.size());
  const int count = subtree_size(first);
  control_.merge(summary.control);
  is_empty_ = is_empty_ && summary.contents == nothing;
  is_reducible_ =
      is_reducible_ && summary.contents == reduced && summary.value_bytes == terms_[0].bytes.size();
  if (is_reducible_)
    terms_.push_back({first, count, std::span(summary.value).first(summary.value_bytes)});
  if (summary.contents == postings && size_ <= ShmSummary::most_listed_ranks) {
    readers_.insert(readers_.end(), summary.readers.begin(), summary.readers.begin() + count);
  } else {
    readers_.insert(readers_.end(), count, summary.contents == nothing ? 0 : all_readers);
  }
}

void BarrierTree::publish(ShmSummary& own, std::uint32_t sequence) {
  using enum ShmSummary::Contents;
  const std::span<const Share> folded =
      is_reducible_ ? folder_.try_to_fold(terms_, size_, control_, combiner_)
                    : std::span<const Share>();
  if (folded.size() == 1) {
    own.contents = reduced;
    own.value_bytes = static_cast<std::uint8_t>(folded[0].bytes.size());
    copy_short_bytes(own.value.data(), folded[0].bytes);
  } else {
    if (!is_empty_ && size_ <= ShmSummary::most_listed_ranks)
      std::ranges::copy(readers_, own.readers.begin());
    own.contents = is_empty_ ? nothing : postings;
  }
  own.control = control_;
  std::atomic_ref(own.sequence).store(sequence, std::memory_order_release);
}

}  // namespace bsp::detail
