#pragma once

#include <map>
#include <vector>

#include "cost/clocks/clocks.hpp"
#include "cost/pricing/gpu_sums.hpp"

namespace bsp::detail {

/// Prices the GPU work of a ledger's supersteps in one cost model, and sums it by kernel.
class GpuPricer {
 public:
  /// As GpuTarget.
  GpuPricer(const Ledger& records, const Machine& machine, const PredictOptions& options,
            CostModel model);
  GpuPricer(const GpuPricer&) = delete;
  GpuPricer& operator=(const GpuPricer&) = delete;
  ~GpuPricer() = default;

  /// Counts the superstep, and keeps its times for the next two functions.
  void add(const Superstep& step);
  /// What the slowest rank's operations add to the exchange.
  [[nodiscard]] std::optional<DeviceMessages> messages() const { return slowest_.messages; }
  /// Adds the GPU's time to the compute in `price`, which holds the host's. The ranks' host work is
  /// compared by measured time if `is_timed`, and otherwise by flops.
  void extend(Price& price, const Superstep& step, bool is_timed) const;
  /// As `GpuTarget::conclude`.
  void conclude(Prediction& prediction) const;

 private:
  /// Groups work side by side, so only those of the rank with the most GPU time count.
  void add_busiest_groups(GpuSums& sums) const;

  int p_;
  GpuTarget target_;
  GpuSums sums_;
  /// By their members: the groups' work since the last superstep of all ranks.
  std::map<std::vector<int>, GpuSums> group_sums_;
  /// For each of `Superstep::gpu`.
  std::vector<GpuTimes> times_;
  GpuTimes slowest_;
};

/// A copy of the superstep whose compute times exclude the waits for the GPU.
[[nodiscard]] Superstep without_gpu_time(Superstep step);

}  // namespace bsp::detail
