#include "cost/pricing/gpu_pricer.hpp"

#include <algorithm>

namespace bsp::detail {

GpuPricer::GpuPricer(const Ledger& records, const Machine& machine, const PredictOptions& options,
                     CostModel model)
    : p_(records.p),
      target_(machine, options, {p_, Estimate::exactly(records.device_bytes)}, model),
      sums_(target_) {}

void GpuPricer::add(const Superstep& step) {
  times_.clear();
  slowest_ = {};
  if (step.group.empty() && !group_sums_.empty()) {
    add_busiest_groups(sums_);
    group_sums_.clear();
  }
  if (step.gpu.empty()) return;
  for (const GpuWork& work : step.gpu) {
    GpuTimes& times = times_.emplace_back(target_.times_of(work.operations));
    if (!can_overlap(step, work)) times.overlapped_seconds = 0;
  }
  const auto slowest = std::ranges::max_element(times_, {}, &GpuTimes::seconds);
  slowest_ = *slowest;
  GpuSums& sums =
      step.group.empty() ? sums_ : group_sums_.try_emplace(step.group, target_).first->second;
  sums.add(step.gpu[slowest - times_.begin()].operations, static_cast<double>(step.count));
}

void GpuPricer::add_busiest_groups(GpuSums& sums) const {
  std::map<int, double> seconds_by_rank;
  for (const auto& [members, own] : group_sums_) {
    for (const int rank : members) seconds_by_rank[rank] += own.seconds();
  }
  if (seconds_by_rank.empty()) return;
  const int busiest = std::ranges::max_element(seconds_by_rank, {}, [](const auto& item) {
                        return item.second;
                      })->first;
  for (const auto& [members, own] : group_sums_) {
    if (std::ranges::count(members, busiest) > 0) sums.add(own);
  }
}

void GpuPricer::conclude(Prediction& prediction) const {
  GpuSums sums = sums_;
  add_busiest_groups(sums);
  sums.conclude(prediction);
}

void GpuPricer::extend(Price& price, const Superstep& step, bool is_timed) const {
  if (times_.empty()) return;
  const double host_seconds = price.slowest.seconds;
  const double most = is_timed && step.timing ? step.timing->compute.largest : step.w;
  double slowest = host_seconds;
  for (std::size_t i = 0; i < step.gpu.size(); ++i) {
    const GpuWork& work = step.gpu[i];
    const double own = is_timed && step.timing ? work.host_seconds : work.w;
    const double share = own < most ? own / most : 1;
    const double seconds = times_[i].compute_seconds;
    slowest = std::max(slowest, (share * host_seconds) + seconds);
    price.mean_seconds += seconds * work.rank_count / (step.rank_fraction(p_) * p_);
  }
  price.mean_seconds = std::min(price.mean_seconds, slowest);
  const auto lengthen = [&, extra = slowest - host_seconds](Price::Work& work) {
    work.seconds += extra;
    work.gpu_seconds = extra;
    work.overlap_seconds += std::min(extra, slowest_.overlapped_seconds);
  };
  lengthen(price.slowest);
  std::ranges::for_each(price.by_rank, lengthen);
}

Superstep without_gpu_time(Superstep step) {
  if (!step.timing || !step.host_compute) return step;
  step.timing->compute = *step.host_compute;
  step.timing->typical_compute.reset();
  return step;
}

}  // namespace bsp::detail
