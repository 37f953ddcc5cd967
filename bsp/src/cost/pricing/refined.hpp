#pragma once

#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

#include "cost/network/network.hpp"
#include "cost/pricing/core_speed.hpp"

// The parts of the refined model that predictions from ledgers and from fitted models share.
// docs/model.md has their formulas.

namespace bsp::detail {

/// The machine's node if the refined model is to be used, or null for the classic model. Throws
/// UsageError if the options are invalid for this machine.
[[nodiscard]] const Node* node_to_refine_on(const Machine& machine, const PredictOptions& options);

/// `options`, with the ranks of a node settled for a program that has GPU work or none.
[[nodiscard]] PredictOptions placed_on(const Machine& machine, PredictOptions options,
                                       bool has_gpu_work);

/// An empty Localities for this placement. For the classic model it ignores what is added.
[[nodiscard]] Localities localities_for(const Machine& machine, const PredictOptions& options,
                                        bool has_gpu_work);

/// A job of p ranks placed on a machine: the speed of its cores, and its Network.
class Target {
 public:
  /// `set_bytes` is the working set of one rank.
  Target(const Machine& machine, const Node& node, int p, const PredictOptions& options,
         double set_bytes, Recording recording);

  [[nodiscard]] int ranks_per_node() const { return ranks_per_node_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Network& network() { return network_; }
  /// The time on the target of compute that took `seconds` when recorded, with `bytes` of memory
  /// traffic.
  [[nodiscard]] double timed_seconds(double seconds, double bytes) const;
  /// The roofline time, plus that of the calls of `put`, which a measured compute time would
  /// include.
  [[nodiscard]] double untimed_seconds(double flops, double bytes, const Exchange& exchange) const;

  /// Sets the model's name, the interval and the warnings. `is_timed` says whether any compute was
  /// priced from measured times. `prediction` must have its memory.
  void conclude(Prediction& prediction, bool is_timed) const;

 private:
  [[nodiscard]] std::optional<std::string> caveat_on_threads() const;

  const Machine& machine_;
  const Node& node_;
  int p_;
  int ranks_per_node_;
  /// The ranks on the fullest node.
  int busy_ranks_;
  int threads_;
  int busy_cores_;
  CoreSpeed speed_;
  Recording recording_;
  CoreSpeed recorder_speed_;
  Network network_;
};

}  // namespace bsp::detail
