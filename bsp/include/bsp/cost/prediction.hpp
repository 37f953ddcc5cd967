#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/gpu.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/profile.hpp>

namespace bsp {

enum class CostModel : std::uint8_t {
  /// Refined if the machine has a `node`, and else classic.
  best,
  classic,
  refined,
};

struct PredictOptions {
  CostModel model = CostModel::best;
  /// Nodes fill in order of rank. 0: as the machine was probed.
  int ranks_per_node = 0;
  /// The card that each rank with GPU phases has to itself. Default: a bundled one, with a warning.
  std::optional<Gpu> gpu = std::nullopt;

  [[nodiscard]] int ranks_per_node_of(const Machine& machine) const {
    if (ranks_per_node > 0) return ranks_per_node;
    return machine.node ? machine.node->ranks : 1;
  }
};

/// What some supersteps cost. In the classic model the three times are W / r, g * H and l * S.
struct Cost {
  std::uint64_t supersteps = 0;
  double w = 0;
  double h = 0;
  double compute_seconds = 0;
  double communication_seconds = 0;
  double latency_seconds = 0;
  double predicted_seconds = 0;
  /// In the refined model: what the classic one says.
  std::optional<double> classic_seconds;
  /// For a timed run whose ranks each had a core. No predicted figure depends on these two.
  std::optional<double> measured_seconds;
  /// The measured counterpart of communication_seconds + latency_seconds.
  std::optional<double> measured_communication_seconds;
  /// The part of `compute_seconds` beyond the ranks' mean. A fitted model does not know it.
  double imbalance_seconds = 0;
  /// What GPU phases add to `compute_seconds`.
  double gpu_seconds = 0;

  /// (predicted - measured) / measured, of communication and latency alone.
  [[nodiscard]] std::optional<double> communication_error() const;
};

/// With groups, a row's times are means over all ranks, and its compute time includes the wait for
/// other groups. So the rows' predicted times add up to the ranks' mean.
struct PredictionRow {
  ProfileRow steps;
  Cost cost;
};

/// The cost of a whole ledger. With groups, W, H and S are those of the longest chain of
/// supersteps.
struct Prediction : Cost {
  std::string model = "classic";
  int p = 0;
  Machine machine;
  /// The program declared no work, so w is its timed compute times r.
  bool w_is_timed = false;
  bool has_groups = false;
  bool is_partial = false;
  /// Of one rank, from a fitted model. Else 0.
  double memory_bytes = 0;
  /// These three are set by the refined model.
  bool reads_compute_times = false;
  int ranks_per_node = 0;
  std::optional<Interval> interval;
  std::vector<PredictionRow> rows;
  std::vector<std::string> warnings;
  /// If the run has GPU phases, or the options name a card.
  std::optional<GpuPrediction> gpu;

  /// False where compute is priced by its times: that would judge a time by itself.
  [[nodiscard]] bool judges_whole_time() const { return !w_is_timed && !reads_compute_times; }
  /// (predicted - measured) / measured, if it `judges_whole_time`.
  [[nodiscard]] std::optional<double> error() const { return error_of(*this); }
  [[nodiscard]] std::optional<double> error_of(const Cost& cost) const;
};

/// Throws UsageError unless r is above zero and g and l are not negative, or if the machine
/// lacks what the model needs.
[[nodiscard]] Prediction predict(const Ledger& ledger, const Machine& machine,
                                 const PredictOptions& options = {});

/// The same from a file, which need not fit in memory. Throws FileError too.
[[nodiscard]] Prediction predict_file(const std::string& ledger_path, const Machine& machine,
                                      const PredictOptions& options = {});

}  // namespace bsp
