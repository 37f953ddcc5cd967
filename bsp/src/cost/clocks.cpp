#include "cost/clocks.hpp"

namespace bsp::detail {

void Clocks::add(const Superstep& step, int p, std::size_t row) {
  const auto count = static_cast<double>(step.count);
  const double w = flops(step, std::nullopt);
  double waited_seconds = 0;
  Chain end = latest_arrival(step, p, waited_seconds);
  // After the first of several equal supersteps the members' clocks agree.
  end.w += (count - 1) * w;
  end.h += count * step.h;
  end.supersteps += step.count;
  if (step.group.empty()) {
    common_ = end;
    ahead_.clear();
  }
  for (const int rank : step.group) ahead_[rank] = end;

  if (row == rows_.size()) rows_.emplace_back();
  Cost& cost = rows_[row];
  const double weight = count * step.share_of(p);
  cost.supersteps += step.count;
  cost.w += count * w;
  cost.h += count * step.h;
  cost.compute_seconds += (weight * w / r_) + (waited_seconds / p);
  cost.communication_seconds += weight * g_ * step.h;
  cost.latency_seconds += weight * l_;
}

Clocks::Chain Clocks::latest_arrival(const Superstep& step, int p, double& waited_seconds) const {
  const double w = flops(step, std::nullopt);
  if (ahead_.empty()) return {common_.w + w, common_.h, common_.supersteps};

  Chain latest;
  double clock_sum = 0;
  const auto arrive = [&](int rank, std::optional<std::size_t> place) {
    const auto found = ahead_.find(rank);
    Chain chain = found == ahead_.end() ? common_ : found->second;
    clock_sum += seconds(chain);
    chain.w += flops(step, place);
    if (seconds(chain) >= seconds(latest)) latest = chain;
  };
  const std::size_t members = step.group.empty() ? p : step.group.size();
  for (std::size_t place = 0; place < members; ++place) {
    arrive(step.group.empty() ? static_cast<int>(place) : step.group[place], place);
  }
  waited_seconds += (static_cast<double>(members) * (seconds(latest) - (w / r_))) - clock_sum;
  return latest;
}

double Clocks::flops(const Superstep& step, std::optional<std::size_t> place) const {
  const bool is_timed = source_ == WorkSource::timed;
  const std::vector<double>& by_rank = is_timed ? step.compute_seconds_by_rank : step.w_by_rank;
  const double largest = is_timed ? step.timing.value_or(Timing{}).compute.largest : step.w;
  return (place && *place < by_rank.size() ? by_rank[*place] : largest) * (is_timed ? r_ : 1);
}

Cost Clocks::total() const {
  Chain latest = common_;
  for (const auto& [rank, chain] : ahead_) {
    if (seconds(chain) >= seconds(latest)) latest = chain;
  }
  return cost_of(latest);
}

Cost Clocks::cost_of(const Chain& chain) const {
  Cost cost;
  cost.supersteps = chain.supersteps;
  cost.w = chain.w;
  cost.h = chain.h;
  cost.compute_seconds = chain.w / r_;
  cost.communication_seconds = g_ * chain.h;
  cost.latency_seconds = l_ * static_cast<double>(chain.supersteps);
  return with_sum(cost);
}

Cost Clocks::with_sum(Cost cost) {
  cost.predicted_seconds = cost.compute_seconds + cost.communication_seconds + cost.latency_seconds;
  return cost;
}

}  // namespace bsp::detail
