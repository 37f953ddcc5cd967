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
  for (const GpuOperation& operation : operations) {
    const GpuCost cost = target_.cost_of(operation);
    add_to_row(operation.kernel, cost, weight,
               cost.launches > 0 ? std::optional(operation.launch) : std::nullopt);
  }
}

void GpuSums::add(const GpuSums& other) {
  for (const KernelRow& row : other.rows_) add_to_row(row.name, row, 1, row.longest);
}

void GpuSums::add_to_row(const std::string& kernel, const GpuCost& cost, double weight,
                         const std::optional<Launch>& launch) {
  const auto seconds_of = [&](const Launch& each) {
    return KernelCost::of(each, target_.gpu()).seconds;
  };
  total_.add(cost, weight);
  KernelRow& row = row_of(kernel);
  row.add(cost, weight);
  if (launch && (!row.longest || seconds_of(*launch) > seconds_of(*row.longest)))
    row.longest = launch;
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
