#include "cost/analysis/rank_loads.hpp"

#include <algorithm>

namespace bsp::detail {

RankLoads::RankLoads(const Ledger& records, WorkSource source)
    : p_(records.p), source_(source), is_exact_(!records.totals.empty() && !records.is_partial) {
  if (!is_exact_) return;
  for (const RankTotals& totals : records.totals)
    beyond_common_[totals.rank] +=
        source == WorkSource::timed ? totals.compute_seconds : totals.flops;
}

void RankLoads::add(const Superstep& step) {
  const auto count = static_cast<double>(step.count);
  if (step.timing && step.timing->between_blocks.largest > 0) {
    const Spread host = step.timing->between_blocks;
    host_delay_seconds_[step.latest_host_rank] += count * (host.largest - host.mean);
  }
  if (is_exact_) return;
  const bool is_timed = source_ == WorkSource::timed;
  const std::vector<double>& listed = is_timed ? step.compute_seconds_by_rank : step.w_by_rank;
  for (std::size_t place = 0; place < listed.size(); ++place)
    beyond_common_[step.rank_at(place)] += count * listed[place];
  if (!listed.empty()) return;

  const Spread amount =
      is_timed ? step.timing.value_or(Timing{}).compute : Spread{step.w, step.w_mean};
  const double others = amount.mean_of_others(step.rank_fraction(p_) * p_);
  if (step.group.empty()) common_ += count * others;
  for (const int rank : step.group) beyond_common_[rank] += count * others;
  beyond_common_[step.slowest_rank] += count * (amount.largest - others);
}

void RankLoads::complete(Diagnosis& diagnosis) const {
  const Breakdown& whole = diagnosis.whole;
  if (whole.seconds() <= 0) return;
  double mean = common_;
  std::pair busiest(0.0, 0);
  for (const auto& [rank, amount] : beyond_common_) {
    mean += amount / p_;
    busiest = std::max(busiest, {amount, -rank});
  }
  const double ratio = mean > 0 ? std::max(1.0, (common_ + busiest.first) / mean) : 1;
  if (ratio > 1.1) diagnosis.busiest_rank = -busiest.second;
  if (whole.host_seconds > 0 && !host_delay_seconds_.empty()) {
    diagnosis.latest_host_rank =
        std::ranges::max_element(host_delay_seconds_, {}, [](const auto& item) {
          return item.second;
        })->first;
  }

  // No network would shorten the wait for a late host.
  const double ideal = whole.compute_seconds() + whole.host_seconds;
  const double largest = std::min(ratio * whole.work_seconds, whole.compute_seconds());
  diagnosis.efficiencies = {largest > 0 ? whole.work_seconds / largest : 1,
                            ideal > 0 ? largest / ideal : 1, ideal / whole.seconds()};
}

}  // namespace bsp::detail
