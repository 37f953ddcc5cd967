#include "runtime/flow.hpp"

#include <algorithm>

namespace bsp::detail {
namespace {

/// Returns the sum.
std::uint64_t join_by_rank(std::vector<Flow::Amount>& amounts) {
  if (amounts.size() > 1) std::ranges::sort(amounts, {}, &Flow::Amount::rank);
  std::uint64_t sum = 0;
  std::size_t kept = 0;
  for (const Flow::Amount amount : amounts) {
    sum += amount.bytes;
    if (kept > 0 && amounts[kept - 1].rank == amount.rank) {
      amounts[kept - 1].bytes += amount.bytes;
    } else {
      amounts[kept++] = amount;
    }
  }
  amounts.resize(kept);
  return sum;
}

}  // namespace

Counts Flow::count() {
  Counts counts{.sent_bytes = join_by_rank(sent_) + (others_ * sent_to_each_),
                .received_bytes = join_by_rank(received_) + (others_ * received_from_each_),
                .requests = requests_};
  const bool with_each = sent_to_each_ > 0 || received_from_each_ > 0;
  counts.partners = with_each ? others_ : std::max(sent_.size(), received_.size());
  return counts;
}

void Flow::clear() {
  sent_.clear();
  received_.clear();
  sent_to_each_ = 0;
  received_from_each_ = 0;
  requests_ = 0;
}

}  // namespace bsp::detail
