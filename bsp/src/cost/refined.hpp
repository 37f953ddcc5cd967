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

/// Empty as yet. For the classic model they stay so.
[[nodiscard]] Localities localities_for(const Machine& machine, const PredictOptions& options);

/// The memory of one rank.
struct Footprint {
  double peak_bytes;
  double set_bytes;
};

/// Of the formulas that a prediction comes from, as fractions.
struct FitErrors {
  double compute = 0;
  double traffic = 0;
};

/// What pricing a ledger and pricing formulas have in common: a job of p ranks on a machine.
class Target {
 public:
  Target(const Machine& machine, const Node& node, int p, const PredictOptions& options,
         Footprint footprint, Recording recording);

  [[nodiscard]] int ranks_per_node() const { return ranks_per_node_; }
  [[nodiscard]] Network& network() { return network_; }
  /// What took `seconds` when it was recorded.
  [[nodiscard]] double timed_seconds(double seconds, double bytes) const;
  /// The roofline, and the calls of put that a timed superstep would have in it.
  [[nodiscard]] double untimed_seconds(double flops, double bytes, const Exchange& exchange) const;

  /// Names the model, and adds the interval and the warnings. `is_timed`: any compute was.
  void conclude(Prediction& prediction, bool is_timed, FitErrors errors = {}) const;

 private:
  const Machine& machine_;
  const Node& node_;
  int p_;
  int ranks_per_node_;
  int busy_cores_;
  double peak_bytes_;
  CoreSpeed speed_;
  Recording recording_;
  CoreSpeed recorder_speed_;
  Network network_;
};

}  // namespace bsp::detail
