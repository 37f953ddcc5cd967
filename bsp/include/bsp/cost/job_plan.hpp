#pragma once

#include <optional>

#include <bsp/cost/scaling.hpp>

/// \file
/// From a prediction to a job in a queue: how often to save, and how much time to ask for.
///
///     const bsp::ScalingRow& chosen = scaling.rows[scaling.recommended.value()];
///     const bsp::SaveCost save = bsp::save_cost(chosen.prediction, 20e9).value();
///     const double seconds = bsp::checkpoint_interval(save.seconds, 86'400).compute_seconds;
///     const bsp::JobRequest job = bsp::request_for(chosen, scaling.ranks_per_node, 20e9);

namespace bsp {

/// One call of `Checkpoint::save`.
struct SaveCost {
  /// What all ranks write together. If the predicted run has no saves, it is all their memory.
  double bytes = 0;
  /// The time of one save, with its exchanges.
  double seconds = 0;
  /// The number of saves in the predicted run, which may be 0.
  double count = 0;
  /// The time that the prediction already includes for all those saves.
  double predicted_seconds = 0;
};

/// Whether the predicted run saves checkpoints.
[[nodiscard]] bool has_saves(const Prediction& prediction);

/// The size and time of one save. `disk_bandwidth` is the bytes per second that the job can write,
/// or 0 if each rank writes as fast as in the recording. Empty if the prediction does not tell.
[[nodiscard]] std::optional<SaveCost> save_cost(const Prediction& prediction,
                                                double disk_bandwidth);

/// How often to save, and what that costs.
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
  /// As `ScalingRow::nodes`.
  int nodes = 0;
  /// The ranks of the whole job, p.
  int ranks = 0;
  /// The ranks on the fullest node.
  int ranks_per_node = 0;
  /// The threads of each rank, and so the cores to ask for it.
  int threads = 1;
  /// 0 for a run without GPU work.
  int gpus_per_node = 0;
  /// The most that the run is expected to take: the high end of its interval, or twice that outside
  /// the refined model, and what the disk adds to its saves.
  double longest_seconds = 0;
  /// The time limit, a whole number of minutes. It covers `longest_seconds`, 30 s to start the job,
  /// and any `warning_seconds` with a further minute.
  double limit_seconds = 0;
  /// For a program that uses a StopSignal: how long before the limit it needs its warning.
  std::optional<double> warning_seconds = std::nullopt;
};

/// The job that runs `row`. Throws Error if the row's time is unknown, its run did not finish, or
/// it exceeds the memory of the nodes or the cards. `disk_bandwidth` is as in `save_cost`.
[[nodiscard]] JobRequest request_for(const ScalingRow& row, int ranks_per_node,
                                     double disk_bandwidth);

}  // namespace bsp
