#include "cost/pricing/imbalance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

namespace bsp::detail {
namespace {

/// A label needs this many repeats to show that a rank is consistently slow.
constexpr std::uint64_t least_repeats = 4;
/// The noise in timing equal work, as the standard deviation of the logarithms of the times.
constexpr double jitter = 0.2;
/// A longer delay is real work: no interrupt, or time slice of another process, takes this long.
constexpr double longest_disturbance_seconds = 0.03;
/// A core that shares its units, or is of a thriftier kind, takes up to this much longer.
constexpr double widest_pace_ratio = 2;
/// With fewer ranks, a slow worker cannot be told from a few ranks with more to do.
constexpr int least_ranks_on_a_worker = 4;

/// The compute time of each worker's median rank, relative to the mean of those. Rank k ran on
/// worker k % workers. A single 1 where the cores cannot be the cause of a difference.
std::vector<double> worker_paces(const Ledger& records) {
  if (records.workers < 2 || records.p / least_ranks_on_a_worker < records.workers) return {1};
  std::map<int, std::map<int, double>> seconds_by_worker;
  for (const RankTotals& totals : records.totals)
    seconds_by_worker[totals.rank % records.workers][totals.rank] += totals.steady_compute_seconds;
  if (std::ssize(seconds_by_worker) < records.workers) return {1};
  std::vector<double> paces;
  for (const auto& [worker, by_rank] : seconds_by_worker) {
    const auto values = std::views::values(by_rank);
    std::vector<double> seconds(values.begin(), values.end());
    std::ranges::sort(seconds);
    paces.push_back(seconds[seconds.size() / 2]);
  }
  const auto [fastest, slowest] = std::ranges::minmax(paces);
  if (fastest <= 0 || slowest > widest_pace_ratio * fastest) return {1};
  const double mean = std::reduce(paces.begin(), paces.end()) / records.workers;
  for (double& pace : paces) pace /= mean;
  return paces;
}

}  // namespace

Imbalance::Imbalance(const Ledger& records) : p_(records.p) {
  const std::vector<double> paces = worker_paces(records);
  for (const double pace : paces)
    pace_variance_ += std::pow(std::log(pace), 2) / static_cast<double>(paces.size());
  std::map<RowName, Spread> sums;
  std::map<RowName, double> rank_counts;
  for (const RankTotals& totals : records.totals) {
    if (totals.count < least_repeats) continue;
    const RowName name{totals.phase, totals.label, totals.source};
    const double each = totals.steady_compute_seconds / static_cast<double>(totals.count) /
                        paces[totals.rank % paces.size()];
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
      std::sqrt(std::max(0.0, (deviation * deviation) - (jitter * jitter) - pace_variance_));
  const double declared_ratio = step.w_mean > 0 ? step.w / step.w_mean : 1;
  return std::min(largest, std::max({mean * declared_ratio, mean * state.steady_ratio,
                                     typical * std::exp(2 * beyond_jitter)}));
}

}  // namespace bsp::detail
