#include "cost/pricing/gpu_pricer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "cost/json/json_section.hpp"

namespace bsp::detail {
namespace {

constexpr const char* assumed_gpu = "a100";
constexpr std::size_t most_kernels = 256;
/// The relative uncertainty of GPU times, as rules of thumb. Few kernels reach a quoted rate.
constexpr double doubt_of_measured_rates = 0.25;
constexpr double doubt_of_quoted_rates = 0.6;

GpuCost cost_of(const GpuOperation& operation, const Gpu& gpu) {
  try {
    return GpuCost::of(operation, gpu);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("kernel {}: {}", excerpt(operation.kernel), error.what()));
  }
}

}  // namespace

GpuPricer::GpuPricer(const std::optional<Gpu>& gpu, const Machine& machine, int p)
    : p_(p),
      is_assumed_(!gpu),
      host_flop_rate_(machine.r),
      host_bandwidth_(machine.node && !machine.node->bandwidth.empty()
                          ? machine.node->bandwidth.points.back().y
                          : HUGE_VAL) {
  if (gpu) sums_.gpu = *gpu;
}

void GpuPricer::add(const Superstep& step) {
  latest_seconds_.clear();
  if (step.gpu.empty()) return;
  if (is_assumed_ && sums_.gpu.name.empty())
    sums_.gpu = find_by_name(Gpu::bundled(), assumed_gpu, "GPUs");
  for (const GpuWork& work : step.gpu) {
    double& seconds = latest_seconds_.emplace_back();
    for (const GpuOperation& operation : work.operations)
      seconds += cost_of(operation, sums_.gpu).seconds();
  }
  const double weight = static_cast<double>(step.count) * step.rank_fraction(p_);
  const auto slowest = std::ranges::max_element(latest_seconds_) - latest_seconds_.begin();
  for (const GpuOperation& operation : step.gpu[slowest].operations) {
    GpuCost cost = cost_of(operation, sums_.gpu);
    cost.on_host_seconds = std::max(cost.flops / host_flop_rate_, cost.bytes / host_bandwidth_);
    sums_.add(cost, weight);
    KernelRow& row = row_of(operation.kernel);
    row.add(cost, weight);
    if (cost.launches > 0 && (!row.longest || cost.kernel_seconds / cost.launches >
                                                  KernelCost::of(*row.longest, sums_.gpu).seconds))
      row.longest = operation.launch;
  }
}

KernelRow& GpuPricer::row_of(const std::string& kernel) {
  const bool has_room = places_.size() < most_kernels || places_.contains(kernel);
  const auto [place, is_new] =
      places_.try_emplace(has_room ? kernel : std::string(Profile::other_label), places_.size());
  if (is_new) sums_.kernels.emplace_back().name = place->first;
  return sums_.kernels[place->second];
}

void GpuPricer::extend(Price& price, const Superstep& step, bool is_timed) const {
  if (latest_seconds_.empty()) return;
  const double host_seconds = price.slowest.seconds;
  const double most = is_timed && step.timing ? step.timing->compute.largest : step.w;
  double slowest = host_seconds;
  for (std::size_t i = 0; i < step.gpu.size(); ++i) {
    const GpuWork& work = step.gpu[i];
    const double own = is_timed && step.timing ? work.host_seconds : work.w;
    const double share = own < most ? own / most : 1;
    slowest = std::max(slowest, (share * host_seconds) + latest_seconds_[i]);
    price.mean_seconds += latest_seconds_[i] * work.rank_count / (step.rank_fraction(p_) * p_);
  }
  price.mean_seconds = std::min(price.mean_seconds, slowest);
  const auto lengthen = [extra = slowest - host_seconds](Price::Work& work) {
    work.seconds += extra;
    work.gpu_seconds = extra;
  };
  lengthen(price.slowest);
  std::ranges::for_each(price.by_rank, lengthen);
}

void GpuPricer::conclude(Prediction& prediction) const {
  if (is_assumed_ && sums_.kernels.empty()) return;
  prediction.gpu = sums_;
  std::vector<std::string>& warnings = prediction.warnings;
  warnings.insert(warnings.end(), sums_.gpu.warnings.begin(), sums_.gpu.warnings.end());
  if (sums_.kernels.empty()) warnings.emplace_back("the run gave a GPU nothing to do");
  if (is_assumed_)
    warnings.push_back(fmt::format("no GPU was named, so the {} stands in", assumed_gpu));
  if (!prediction.interval) return;
  const double factor =
      1 + (sums_.gpu.is_measured ? doubt_of_measured_rates : doubt_of_quoted_rates);
  prediction.interval->low += prediction.gpu_seconds / (1 + doubt_of_measured_rates);
  prediction.interval->high += prediction.gpu_seconds * factor;
}

Superstep without_gpu_time(Superstep step) {
  if (!step.timing || !step.host_compute) return step;
  step.timing->compute = *step.host_compute;
  step.timing->typical_compute.reset();
  return step;
}

}  // namespace bsp::detail
