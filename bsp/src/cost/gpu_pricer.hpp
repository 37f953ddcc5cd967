#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

#include "cost/clocks.hpp"

namespace bsp::detail {

/// Prices the GPU phases of a ledger's supersteps, and sums them by kernel.
class GpuPricer {
 public:
  /// With no `gpu`, a bundled one stands in.
  GpuPricer(const std::optional<Gpu>& gpu, const Machine& machine, int p);

  /// Counts the superstep, and keeps its t_GPU for `extend`.
  void add(const Superstep& step);
  /// Adds the GPU phases to the price of the latest superstep's hosts, whose work is their time if
  /// `is_timed`.
  void extend(Price& price, const Superstep& step, bool is_timed) const;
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

/// The superstep with its hosts' compute times, in which the waits for their GPUs do not count.
[[nodiscard]] Superstep without_gpu_time(Superstep step);

}  // namespace bsp::detail
