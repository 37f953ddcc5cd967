#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/checkpoint_labels.hpp>
#include <bsp/core/error.hpp>
#include <bsp/cost/job_plan.hpp>

namespace bsp {
namespace {

bool is_in_save(const PredictionRow& row) {
  const std::string& phase = row.steps.phase;
  return phase.substr(phase.rfind('/') + 1) == detail::checkpoint_phase;
}

}  // namespace

bool has_saves(const Prediction& prediction) {
  return std::ranges::any_of(prediction.rows, is_in_save);
}

std::optional<SaveCost> save_cost(const Prediction& prediction, double disk_bandwidth) {
  SaveCost cost;
  Estimate recorded;
  double exchange_seconds = 0;
  for (const PredictionRow& row : prediction.rows) {
    if (!is_in_save(row)) continue;
    recorded += row.cost.figures().seconds;
    exchange_seconds += row.cost.communication_seconds + row.cost.latency_seconds;
    if (row.steps.label != detail::checkpoint_write_label) continue;
    cost.count += static_cast<double>(row.cost.supersteps);
    cost.bytes += prediction.p * row.steps.sums.bytes;
  }
  if (cost.count == 0 || cost.bytes == 0) {
    const double memory_bytes = prediction.memory_of(prediction.p).known().value_or(0);
    if (disk_bandwidth == 0 || memory_bytes == 0) return std::nullopt;
    return SaveCost{.bytes = memory_bytes, .seconds = memory_bytes / disk_bandwidth};
  }
  // Only the refined model has the time that a rank spent on its file.
  // An interval goes by the root of the time, and so is known where the time is less so.
  const Estimate root{std::sqrt(recorded.value),
                      {std::sqrt(recorded.interval.low), std::sqrt(recorded.interval.high)}};
  if (disk_bandwidth == 0 && !(prediction.reads_compute_times && root.known())) return std::nullopt;
  cost.predicted_seconds = recorded.value;
  cost.seconds =
      (disk_bandwidth > 0 ? exchange_seconds + (cost.bytes / disk_bandwidth) : recorded.value) /
      cost.count;
  cost.bytes /= cost.count;
  return cost;
}

CheckpointInterval checkpoint_interval(double save_seconds, double mtbf_seconds) {
  const double ratio = save_seconds / (2 * mtbf_seconds);
  const double interval =
      ratio >= 1
          ? mtbf_seconds
          : (2 * mtbf_seconds * std::sqrt(ratio) * (1 + (std::sqrt(ratio) / 3) + (ratio / 9))) -
                save_seconds;
  const double expected_seconds = mtbf_seconds * std::exp(save_seconds / mtbf_seconds) *
                                  std::expm1((interval + save_seconds) / mtbf_seconds);
  return {interval, (expected_seconds / interval) - 1};
}

JobRequest request_for(const ScalingRow& row, int ranks_per_node, double disk_bandwidth) {
  const Prediction& prediction = row.prediction;
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("there is no job to ask for on {} ranks: {}", prediction.p, cause));
  };
  if (prediction.is_partial) refuse("the ledger's run did not finish, so its time is unknown");
  if (!prediction.known_seconds()) refuse("its time is unknown");
  if (row.memory_fit == MemoryFit::exceeds)
    refuse(row.node_fit == MemoryFit::exceeds ? "it needs more memory than the nodes have"
                                              : "it needs more memory than the cards have");

  JobRequest request{.nodes = row.nodes,
                     .ranks = prediction.p,
                     .ranks_per_node = std::min(ranks_per_node, prediction.p),
                     .threads = prediction.threads,
                     .gpus_per_node = prediction.gpu ? prediction.gpu->gpus_per_node : 0};
  // Only the refined model gives an interval for the machine, and the classic one mostly falls
  // short.
  request.longest_seconds = prediction.time().interval.high * (prediction.interval ? 1 : 2);
  const SaveCost save = save_cost(prediction, disk_bandwidth).value_or(SaveCost{});
  request.longest_seconds += std::max(0.0, (save.count * save.seconds) - save.predicted_seconds);

  // No ledger has the start of the launcher and of MPI.
  constexpr double starting_seconds = 30;
  double limit_seconds = request.longest_seconds + starting_seconds;
  const auto polls = std::ranges::find(prediction.rows, detail::stop_signal_label,
                                       [](const PredictionRow& one) { return one.steps.label; });
  if (polls != prediction.rows.end()) {
    const double between_polls =
        request.longest_seconds / static_cast<double>(polls->cost.supersteps + 1);
    // Slurm takes no longer warning, and may give one a minute early.
    request.warning_seconds =
        std::min(65'535.0, std::ceil(60 + between_polls + (2 * save.seconds)));
    limit_seconds += *request.warning_seconds + 60;
  }
  request.limit_seconds = 60 * std::ceil(limit_seconds / 60);
  return request;
}

}  // namespace bsp
