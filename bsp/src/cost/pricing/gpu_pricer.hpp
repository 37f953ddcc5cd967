#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

#include "cost/clocks/clocks.hpp"

namespace bsp::detail {

/// Prices the GPU phases of a ledger's supersteps, and sums them by kernel.
class GpuPricer {
 public:
  /// If `gpu` is empty, a bundled one is assumed.
  GpuPricer(const std::optional<Gpu>& gpu, const Machine& machine, int p);

  /// Counts the superstep, and keeps its t_GPU for `extend`.
  void add(const Superstep& step);
  /// Adds the GPU time of the superstep last given to `add` to `price`, which holds the host's
  /// time. The ranks' host work is compared by measured time if `is_timed`, and otherwise by flops.
  void extend(Price& price, const Superstep& step, bool is_timed) const;
  /// Adds the GPU sums and warnings to `prediction`, and widens its interval.
  void conclude(Prediction& prediction) const;

 private:
  [[nodiscard]] KernelRow& row_of(const std::string& kernel);

  int p_;
  bool is_assumed_;
  double host_flop_rate_;
  double host_bandwidth_;
  GpuPrediction sums_;
  std::map<std::string, std::size_t> places_;
  std::vector<double> latest_seconds_;
};

/// A copy of the superstep whose compute times exclude the waits for the GPU.
[[nodiscard]] Superstep without_gpu_time(Superstep step);

}  // namespace bsp::detail
