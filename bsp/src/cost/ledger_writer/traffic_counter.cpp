#include "cost/ledger_writer/traffic_counter.hpp"

#include <algorithm>

#include "core/buffer.hpp"

namespace bsp::detail {
namespace {

/// Sorts `amounts` by rank and merges the entries of each rank. Returns the total bytes.
std::uint64_t join_by_rank(std::vector<TrafficCounter::Amount>& amounts) {
  if (amounts.size() > 1 && !std::ranges::is_sorted(amounts, {}, &TrafficCounter::Amount::rank))
    std::ranges::sort(amounts, {}, &TrafficCounter::Amount::rank);
  std::uint64_t sum = 0;
  std::size_t kept = 0;
  for (const TrafficCounter::Amount amount : amounts) {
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

void TrafficCounter::begin_shares(std::uint64_t size_bytes, bool are_reduced) {
  const Counts rest = count();
  shares_ = {.bytes = size_bytes,
             .rest_h = words(std::max(rest.sent_bytes, rest.received_bytes)),
             .rest_volume = words(rest.sent_bytes),
             .rest_partners = static_cast<std::uint32_t>(rest.partners),
             .count = size_bytes > 0 && others_ > 0,
             .are_reduced = are_reduced};
}

Counts TrafficCounter::count() {
  Counts counts{.sent_bytes = join_by_rank(sent_) + (others_ * sent_to_each_),
                .received_bytes = join_by_rank(received_) + (others_ * received_from_each_),
                .kept_bytes = kept_bytes_,
                .requests = requests_,
                .method = method_,
                .shares = shares_.value_or(ShareCounts{})};
  const bool with_each = sent_to_each_ > 0 || received_from_each_ > 0;
  counts.partners = with_each ? others_ : std::max(sent_.size(), received_.size());
  return counts;
}

void TrafficCounter::clear() {
  clear_and_release(sent_);
  clear_and_release(received_);
  sent_to_each_ = 0;
  received_from_each_ = 0;
  kept_bytes_ = 0;
  requests_ = 0;
  method_ = Method::parts;
  shares_.reset();
}

}  // namespace bsp::detail
