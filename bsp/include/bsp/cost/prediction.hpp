#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/estimate.hpp>
#include <bsp/cost/gpu.hpp>
#include <bsp/cost/ledger.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/profile.hpp>

namespace bsp {

/// Which cost model to use. docs/model.md describes both.
enum class CostModel : std::uint8_t {
  /// The refined model if the machine has a `node`, and otherwise the classic one.
  best,
  /// `T = W / r + g H + l S`, from the machine's r, g and l alone.
  classic,
  /// Prices each superstep from the machine's `node` and links, and from compute times if the
  /// ledger has them.
  refined,
};

/// The choice of model, rank placement and GPU for a prediction.
struct PredictOptions {
  /// The cards in a node, if neither the options nor the machine say anything of a GPU program's
  /// placement.
  static constexpr int default_gpus_per_node = 4;

  /// By default the refined model, where the machine allows it.
  CostModel model = CostModel::best;
  /// Nodes are filled in order of rank. For 0, see `ranks_per_node_of`.
  int ranks_per_node = 0;
  /// The card. If empty, a bundled one is assumed, with a warning.
  std::optional<Gpu> gpu = std::nullopt;
  /// The threads of each rank, for the refined model. 0 means as many as were recorded, as far as a
  /// node has cores for them.
  int threads = 0;
  /// The cards in a node. If it has more ranks, they take turns on the cards. 0 means one for each
  /// rank, with a warning.
  int gpus_per_node = 0;
  /// How ghosts travel between the cards of different ranks.
  GpuTransfer gpu_transfer = GpuTransfer::best;

  /// Whether `gpu`, `gpus_per_node` or `gpu_transfer` differs from its default.
  [[nodiscard]] bool describes_gpus() const {
    return gpu || gpus_per_node > 0 || gpu_transfer != GpuTransfer::best;
  }
  /// `ranks_per_node` or else `gpus_per_node`, if one is set. Otherwise the machine's divided by
  /// `threads`, but with GPU work its `gpus`, or at most `default_gpus_per_node`; or 1 without a
  /// `node`.
  [[nodiscard]] int ranks_per_node_of(const Machine& machine, bool has_gpu_work = false) const {
    if (ranks_per_node > 0) return ranks_per_node;
    if (gpus_per_node > 0) return gpus_per_node;
    if (has_gpu_work && machine.node && machine.node->gpus > 0) return machine.node->gpus;
    const int ranks = machine.node ? std::max(1, machine.node->ranks / std::max(1, threads)) : 1;
    return has_gpu_work ? std::min(ranks, default_gpus_per_node) : ranks;
  }
};

/// The main figures of a Cost, with how far the laws of a fitted Model leave them open. Doubts
/// about the machine are not in these intervals.
struct CostEstimates {
  /// S, the number of supersteps.
  Estimate supersteps;
  /// W, in flops.
  Estimate w;
  /// H, in words of 8 bytes.
  Estimate h;
  /// The whole time, `Cost::predicted_seconds`.
  Estimate seconds;
  /// The communication and latency among `seconds`.
  Estimate exchange_seconds{};
  /// The GPU work among `seconds`.
  Estimate gpu_seconds{};
};

/// The cost of a set of supersteps.
struct Cost {
  /// S, the number of supersteps.
  std::uint64_t supersteps = 0;
  /// W, the sum of each superstep's w, in flops.
  double w = 0;
  /// H, the sum of each superstep's h, in words of 8 bytes.
  double h = 0;
  /// The compute of the slowest ranks: `W / r` in the classic model. Any GPU work adds to it.
  double compute_seconds = 0;
  /// The time for moving data, less what overlap hides: `g H` in the classic model.
  double communication_seconds = 0;
  /// The barriers' own time: `l S` in the classic model.
  double latency_seconds = 0;
  /// The sum of `compute_seconds`, `communication_seconds` and `latency_seconds`.
  double predicted_seconds = 0;
  /// The classic model's prediction, for comparison. Set only by the refined model.
  std::optional<double> classic_seconds;
  /// The measured time, for a timed run whose ranks each had a core. No predicted figure depends on
  /// it or on `measured_communication_seconds`.
  std::optional<double> measured_seconds;
  /// The measured counterpart of communication_seconds + latency_seconds.
  std::optional<double> measured_communication_seconds;
  /// The part of `compute_seconds` beyond the ranks' mean. 0 in a prediction from a fitted Model.
  double imbalance_seconds = 0;
  /// The part of `compute_seconds` that is due to GPU work.
  double gpu_seconds = 0;
  /// Set in a prediction from a fitted Model. Where one of these is not known, the figure above is
  /// only the middle of a wide range.
  std::optional<CostEstimates> estimates = std::nullopt;
  /// The communication and latency that overlapped compute hides. It is in none of the times above.
  double hidden_seconds = 0;
  /// The part of `g H` that overlapped compute hides in the classic model.
  double classic_hidden_seconds = 0;
  /// What could be saved if the blocking exchanges were overlapped with the compute that
  /// follows each; in a prediction from a fitted Model, with any compute.
  double overlap_gain_seconds = 0;
  /// t_GPU in the classic model, whose cards share nothing of a node.
  double classic_gpu_seconds = 0;

  /// `estimates`, or else the figures above with no doubt.
  [[nodiscard]] CostEstimates figures() const {
    return estimates.value_or(CostEstimates{Estimate::exactly(static_cast<double>(supersteps)),
                                            Estimate::exactly(w), Estimate::exactly(h),
                                            Estimate::exactly(predicted_seconds)});
  }
  /// `predicted_seconds`, unless the laws leave it unknown.
  [[nodiscard]] std::optional<double> known_seconds() const { return figures().seconds.known(); }
  /// Whether `communication_seconds` and `latency_seconds` are known, as they may be though the
  /// compute is not.
  [[nodiscard]] bool are_exchanges_known() const {
    const Estimate exchanges = figures().exchange_seconds;
    return known_seconds() || (exchanges.value > 0 && exchanges.known());
  }
  /// `classic_seconds`, unless the laws leave S, W, H or t_GPU unknown.
  [[nodiscard]] std::optional<double> known_classic_seconds() const {
    const CostEstimates all = figures();
    return all.supersteps.known() && all.w.known() && all.h.known() && all.gpu_seconds.known()
               ? classic_seconds
               : std::nullopt;
  }
  /// (predicted - measured) / measured, for communication and latency alone. Empty without a
  /// measurement.
  [[nodiscard]] std::optional<double> communication_error() const;
};

/// The cost of one label. With groups, the times are means over all ranks, and the compute time
/// includes the wait for other groups; so the rows add up to the ranks' mean time. From a fitted
/// Model they are the label's part of the critical path.
struct PredictionRow {
  /// Names the label, and gives the sums of its supersteps.
  ProfileRow steps;
  /// What those supersteps cost on the machine.
  Cost cost;
};

/// The predicted cost of a whole run. With groups, W, H and S are those of the critical path.
///
///     const bsp::Machine machine = bsp::Machine::load("machine.json");
///     const bsp::Ledger ledger = bsp::Ledger::load("run.jsonl");
///     const bsp::Prediction prediction = bsp::predict(ledger, machine, {.ranks_per_node = 64});
///     const double seconds = prediction.predicted_seconds;
struct Prediction : Cost {
  /// "classic", "refined" or "formula".
  std::string model = "classic";
  /// The number of ranks.
  int p = 0;
  /// The machine, with g and l for p ranks.
  Machine machine;
  /// Whether the program declared no work, so that w is its measured compute time multiplied by r.
  bool w_is_timed = false;
  /// Whether any superstep involved only some of the ranks, or only neighbours. From a fitted
  /// Model: whether that makes the chains of supersteps differ.
  bool has_groups = false;
  /// As `Ledger::is_partial`.
  bool is_partial = false;
  /// The peak memory of the fullest rank; 0 if it is not known.
  double memory_bytes = 0;
  /// Set in a prediction from a fitted Model.
  std::optional<Interval> memory_interval;
  /// The peak memory of the second fullest rank. If it is empty, all ranks count as the fullest.
  std::optional<Estimate> other_memory;
  /// From a fitted Model whose laws leave anything open: a `bsp rehearse` command for the run that
  /// would tell most, or a description of it.
  std::string next_rehearsal;
  /// Whether the refined model used measured compute times.
  bool reads_compute_times = false;
  /// In the refined model: whether the supersteps were found in a program's MPI calls.
  bool is_from_mpi_calls = false;
  /// Set only by the refined model.
  int ranks_per_node = 0;
  /// The threads of a rank with which compute was priced.
  int threads = 1;
  /// The likely range of the time, in seconds: a rule of thumb. Set only by the refined model.
  std::optional<Interval> interval;
  /// One for each label, in order of first appearance.
  std::vector<PredictionRow> rows;
  /// Reasons to doubt the prediction, such as what the machine file lacks. Show them to the user.
  std::vector<std::string> warnings;
  /// Present if the run has GPU work, or the options describe GPUs.
  std::optional<GpuPrediction> gpu;

  /// Whether the run has any kernel or copy. `gpu` can be present without.
  [[nodiscard]] bool has_gpu_work() const { return gpu && !gpu->kernels.empty(); }
  /// `memory_bytes` with its interval.
  [[nodiscard]] Estimate rank_memory() const {
    return {memory_bytes, memory_interval.value_or(Interval{memory_bytes, memory_bytes})};
  }
  /// The most memory that so many of the ranks need together.
  [[nodiscard]] Estimate memory_of(int rank_count) const;
  /// `predicted_seconds` with `interval`, or else with that of the laws.
  [[nodiscard]] Estimate time() const {
    return {predicted_seconds, interval.value_or(figures().seconds.interval)};
  }
  /// Whether the laws leave the time, a memory, S, W, H or t_GPU unknown.
  [[nodiscard]] bool has_unknown() const {
    const CostEstimates all = figures();
    return !(all.supersteps.known() && all.w.known() && all.h.known() && all.seconds.known() &&
             rank_memory().known() && all.gpu_seconds.known() && (!gpu || gpu->memory.known()));
  }
  /// Whether comparing the whole predicted and measured times is meaningful. It is not if the
  /// prediction was made from measured compute times.
  [[nodiscard]] bool judges_whole_time() const { return !w_is_timed && !reads_compute_times; }
  /// (predicted - measured) / measured. Empty without a measurement, or unless `judges_whole_time`.
  [[nodiscard]] std::optional<double> error() const { return error_of(*this); }
  /// Like `error`, for the cost of one of the rows.
  [[nodiscard]] std::optional<double> error_of(const Cost& cost) const;
};

/// Predicts the time of the ledger's run on `machine`. Throws UsageError unless r is above zero and
/// g and l are not negative, if the machine lacks what the chosen model needs, or if a kernel
/// cannot start on the GPU.
[[nodiscard]] Prediction predict(const Ledger& ledger, const Machine& machine,
                                 const PredictOptions& options = {});

/// Like `predict`, but reads the file twice and keeps no supersteps in memory, unless it is a pipe.
/// Also throws FileError.
[[nodiscard]] Prediction predict_file(const std::string& ledger_path, const Machine& machine,
                                      const PredictOptions& options = {});

}  // namespace bsp
