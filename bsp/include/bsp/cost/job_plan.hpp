#pragma once

#include <optional>

#include <bsp/cost/scaling.hpp>

// From a prediction to a job in a queue: how often to save, and how much time to ask for.
//
//     const bsp::ScalingRow& chosen = scaling.rows[scaling.recommended.value()];
//     const auto save = bsp::save_cost(chosen.prediction, 20e9);
//     const double seconds = bsp::checkpoint_interval(save.value().seconds,
//     86'400).compute_seconds;

namespace bsp {

/// One call of `Checkpoint::save`.
struct SaveCost {
  double bytes = 0;
  double seconds = 0;
  /// How many the predicted run has, and their time in the prediction. If it has none, `bytes` is
  /// all its memory.
  double count = 0;
  double predicted_seconds = 0;
};

/// Whether the predicted run saves checkpoints.
[[nodiscard]] bool has_saves(const Prediction& prediction);

/// `disk_bandwidth` is the bytes per second that the job can write, or 0 if each rank writes as
/// fast as in the recording. Empty if the prediction does not tell.
[[nodiscard]] std::optional<SaveCost> save_cost(const Prediction& prediction,
                                                double disk_bandwidth);

struct CheckpointInterval {
  /// The time from the end of one save to the start of the next.
  double compute_seconds = 0;
  /// What saves, lost work and restores then add to the run, as a fraction of its compute.
  double overhead = 0;
};

/// Daly's estimate of the best interval, for a job that fails at random every `mtbf_seconds` on
/// average, and that takes as long to restore as to save.
[[nodiscard]] CheckpointInterval checkpoint_interval(double save_seconds, double mtbf_seconds);

/// What to ask a scheduler for.
struct JobRequest {
  int nodes = 0;
  int ranks = 0;
  int ranks_per_node = 0;
  int threads = 1;
  /// 0 for a run without GPU work.
  int gpus_per_node = 0;
  /// The most that the run is expected to take, and the limit that covers it, in whole minutes.
  double longest_seconds = 0;
  double limit_seconds = 0;
  /// For a program that uses a StopSignal: how long before the limit it needs its warning.
  std::optional<double> warning_seconds = std::nullopt;
};

/// Throws Error if the row's time is unknown, its run did not finish, or it exceeds the memory
/// of the nodes or the cards. `disk_bandwidth` is as above.
[[nodiscard]] JobRequest request_for(const ScalingRow& row, int ranks_per_node,
                                     double disk_bandwidth);

}  // namespace bsp
