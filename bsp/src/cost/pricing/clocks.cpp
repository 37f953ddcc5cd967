#include "cost/pricing/clocks.hpp"

namespace bsp::detail {
namespace {

Cost after(Cost chain, const Price::Work& work) {
  chain.w += work.w;
  chain.gpu_seconds += work.gpu_seconds;
  add_seconds(chain, work.seconds, 0, 0);
  return chain;
}

}  // namespace

void add_seconds(Cost& cost, double compute, double communication, double latency) {
  cost.compute_seconds += compute;
  cost.communication_seconds += communication;
  cost.latency_seconds += latency;
  cost.predicted_seconds = cost.compute_seconds + cost.communication_seconds + cost.latency_seconds;
}

void Clocks::add(const Superstep& step, const Price& price, int p, std::size_t row) {
  const auto count = static_cast<double>(step.count);
  const auto [w, seconds, gpu_seconds] = price.slowest;
  double waited_seconds = 0;
  // After the first of several equal supersteps the members' clocks agree.
  Cost end = after(latest_arrival(step, price, p, waited_seconds),
                   {(count - 1) * w, (count - 1) * seconds, (count - 1) * gpu_seconds});
  end.h += count * step.h;
  end.supersteps += step.count;
  add_seconds(end, 0, count * price.communication_seconds, count * price.latency_seconds);
  if (step.group.empty()) {
    common_ = end;
    ahead_.clear();
  }
  for (const int rank : step.group) ahead_[rank] = end;

  if (row == rows_.size()) rows_.emplace_back();
  Cost& cost = rows_[row];
  const double weight = count * step.rank_fraction(p);
  cost.supersteps += step.count;
  cost.w += count * w;
  cost.h += count * step.h;
  cost.gpu_seconds += weight * gpu_seconds;
  cost.imbalance_seconds +=
      std::max(0.0, (weight * (seconds - price.mean_seconds)) + (waited_seconds / p));
  add_seconds(cost, (weight * seconds) + (waited_seconds / p), weight * price.communication_seconds,
              weight * price.latency_seconds);
}

Cost Clocks::latest_arrival(const Superstep& step, const Price& price, int p,
                            double& waited_seconds) const {
  if (ahead_.empty()) return after(common_, price.slowest);

  Cost latest;
  double clock_sum = 0;
  const std::size_t members = step.group.empty() ? p : step.group.size();
  for (std::size_t place = 0; place < members; ++place) {
    const auto found = ahead_.find(step.rank_at(place));
    const Cost& clock = found == ahead_.end() ? common_ : found->second;
    clock_sum += clock.predicted_seconds;
    const Cost arrival =
        after(clock, place < price.by_rank.size() ? price.by_rank[place] : price.slowest);
    if (arrival.predicted_seconds >= latest.predicted_seconds) latest = arrival;
  }
  waited_seconds +=
      (static_cast<double>(members) * (latest.predicted_seconds - price.slowest.seconds)) -
      clock_sum;
  return latest;
}

Cost Clocks::total() const {
  Cost latest = common_;
  for (const auto& [rank, chain] : ahead_) {
    if (chain.predicted_seconds >= latest.predicted_seconds) latest = chain;
  }
  return latest;
}

}  // namespace bsp::detail
