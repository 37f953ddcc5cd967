#include "cost/pricing/gpu_sums.hpp"

#include <algorithm>
#include <functional>

namespace bsp {
namespace {

template <class Figure>
Estimate estimate_of(const GpuEstimate& cost, Figure figure) {
  const double value = std::invoke(figure, cost);
  if (!cost.ends) return Estimate::exactly(value);
  const auto [low, high] = std::minmax(
      {value, std::invoke(figure, cost.ends->front()), std::invoke(figure, cost.ends->back())});
  return {value, {low, high}};
}

}  // namespace

Estimate GpuEstimate::estimate(double GpuCost::* field) const {
  return estimate_of(*this, field);
}

Estimate GpuEstimate::time() const {
  return estimate_of(*this, &GpuCost::seconds);
}

namespace detail {

void GpuSums::add(std::span<const GpuOperation> operations, double weight) {
  const auto seconds_of = [&](const Launch& launch) {
    return KernelCost::of(launch, target_.gpu()).seconds;
  };
  for (const GpuOperation& operation : operations) {
    const GpuCost cost = target_.cost_of(operation);
    total_.add(cost, weight);
    KernelRow& row = row_of(operation.kernel);
    row.add(cost, weight);
    if (cost.launches > 0 &&
        (!row.longest || seconds_of(operation.launch) > seconds_of(*row.longest)))
      row.longest = operation.launch;
  }
}

void GpuSums::add_ends(std::span<const GpuOperation> low, std::span<const GpuOperation> high,
                       double weight) {
  for (const auto& [end, operations] : {std::pair(0, low), {1, high}}) {
    for (const GpuOperation& operation : operations) {
      for (GpuEstimate* sum : {&total_, static_cast<GpuEstimate*>(&row_of(operation.kernel))})
        (sum->ends ? *sum->ends : sum->ends.emplace())
            .at(end)
            .add(target_.cost_of(operation), weight);
    }
  }
}

KernelRow& GpuSums::row_of(const std::string& kernel) {
  constexpr std::size_t most_kernels = 256;
  const bool has_room = places_.size() < most_kernels || places_.contains(kernel);
  const auto [place, is_new] =
      places_.try_emplace(has_room ? kernel : std::string(Profile::other_label), places_.size());
  if (is_new) rows_.emplace_back().name = place->first;
  return rows_[place->second];
}

}  // namespace detail
}  // namespace bsp
