#include "cost/pricing/imbalance.hpp"

#include <algorithm>
#include <cmath>

namespace bsp::detail {
namespace {

/// A label needs this many repeats to show that a rank is consistently slow.
constexpr std::uint64_t least_repeats = 4;
/// The noise in timing equal work, as the standard deviation of the logarithms of the times.
constexpr double jitter = 0.2;
/// A longer delay is real work: no interrupt, or time slice of another process, takes this long.
constexpr double longest_disturbance_seconds = 0.03;

}  // namespace

Imbalance::Imbalance(const Ledger& records) : p_(records.p) {
  std::map<RowName, Spread> sums;
  std::map<RowName, double> rank_counts;
  for (const RankTotals& totals : records.totals) {
    if (totals.count < least_repeats) continue;
    const RowName name{totals.phase, totals.label, totals.source};
    const double each = totals.steady_compute_seconds / static_cast<double>(totals.count);
    Spread& sum = sums[name];
    sum = {std::max(sum.largest, each), sum.mean + each};
    rank_counts[name] += 1;
  }
  for (const auto& [name, sum] : sums) {
    if (sum.mean > 0) steady_ratios_[name] = sum.largest * rank_counts[name] / sum.mean;
  }
}

double Imbalance::slowest_seconds(const Superstep& step, const Timing& timing, std::size_t row) {
  const auto [largest, mean] = timing.compute;
  if (!timing.typical_compute) return largest;
  const auto [place, is_new] = rows_.try_emplace(row);
  Row& state = place->second;
  if (is_new) {
    const auto known = steady_ratios_.find(std::tie(step.phase, step.label, step.source));
    if (known != steady_ratios_.end()) state.steady_ratio = known->second;
  }

  const double all_ranks_seconds = mean * step.rank_fraction(p_) * p_;
  const bool has_straggler = largest - mean > all_ranks_seconds / 4;
  const bool is_repeated = std::exchange(state.had_straggler, has_straggler) && has_straggler;
  if (is_repeated || largest - ((1 + (2 * jitter)) * mean) > longest_disturbance_seconds)
    return largest;

  const auto [typical, deviation] = *timing.typical_compute;
  const double beyond_jitter =
      std::sqrt(std::max(0.0, (deviation * deviation) - (jitter * jitter)));
  const double declared_ratio = step.w_mean > 0 ? step.w / step.w_mean : 1;
  return std::min(largest, std::max({mean * declared_ratio, mean * state.steady_ratio,
                                     typical * std::exp(2 * beyond_jitter)}));
}

}  // namespace bsp::detail
