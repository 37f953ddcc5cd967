#pragma once

#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

#include "cost/core_speed.hpp"
#include "cost/network.hpp"

namespace bsp::detail {

/// The node of a machine that the refined model is to be used on. Null for the classic model.
/// Throws UsageError if the options ask for what the machine cannot give.
[[nodiscard]] const Node* node_to_refine_on(const Machine& machine, const PredictOptions& options);

/// The memory of one rank.
struct Footprint {
  double peak_bytes;
  double set_bytes;
};

/// What pricing a ledger and pricing formulas have in common: a job of p ranks on a machine.
class Target {
 public:
  Target(const Machine& machine, const Node& node, int p, const PredictOptions& options,
         Footprint footprint);

  [[nodiscard]] int ranks_per_node() const { return ranks_per_node_; }
  [[nodiscard]] const CoreSpeed& speed() const { return speed_; }
  [[nodiscard]] Network& network() { return network_; }
  /// The roofline, and the calls of put that a timed superstep would have in it.
  [[nodiscard]] double untimed_seconds(double flops, double bytes, const Exchange& exchange) const;

  /// Names the model, and adds the interval and the warnings. `recording` is null if no compute was
  /// timed; `fit_error` is that of the formulas, as a fraction.
  void conclude(Prediction& prediction, const Recording* recording, double fit_error = 0) const;

 private:
  const Node& node_;
  int ranks_per_node_;
  int busy_cores_;
  double peak_bytes_;
  CoreSpeed speed_;
  Network network_;
};

}  // namespace bsp::detail
