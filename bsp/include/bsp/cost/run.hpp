#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/diagnosis.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {

/// The course of a run over time, summarised so that its size does not grow with the run.
struct Timeline {
  /// Consecutive supersteps, with their total time as a mean over the ranks.
  struct Slice {
    /// The number of the first, as `Superstep::step`.
    std::uint64_t first_step = 0;
    /// The number of supersteps.
    std::uint64_t count = 0;
    /// Their total time, by cause.
    Breakdown time;
  };

  /// One rank in one superstep. Its parts follow each other in this order.
  struct Span {
    /// The rank whose times these are, from 0 to p - 1.
    int rank = 0;
    /// As `Superstep::step`.
    std::uint64_t step = 0;
    /// An index into `Profile::rows()`.
    std::size_t row = 0;
    /// When the superstep begins on this rank.
    double start_seconds = 0;
    /// The time before the sync.
    double compute_seconds = 0;
    /// The time for moving data before the barrier.
    double send_seconds = 0;
    /// The time in the barrier beyond its own.
    double wait_seconds = 0;
    /// The time for moving data after the barrier, and the barrier's own time.
    double receive_seconds = 0;
    /// The last part of `compute_seconds`, during which the superstep's data is under way.
    double overlap_seconds = 0;
  };

  /// At most 256 slices, which together cover the whole run.
  std::vector<Slice> slices;
  /// A sample of the supersteps and of the ranks, in order of step.
  std::vector<Span> spans;
};

/// The communication matrix of a run. With more than 64 ranks, neighbouring ranks share a cell.
struct TrafficMap {
  /// The consecutive ranks that share a row, or a column.
  int ranks_per_cell = 1;
  /// The number of rows, and of columns.
  int side = 0;
  /// The bytes sent, at index `sender_cell * side + receiver_cell`. Empty if the ledger has no
  /// totals by rank.
  std::vector<double> bytes;
};

/// The breakdown and the timeline of a measured or predicted run.
struct TimeBreakdown {
  /// Where the time goes, by cause and by label.
  Diagnosis diagnosis;
  /// When it goes, over the course of the run.
  Timeline timeline;
};

/// The prediction of a run on one machine, with its breakdown and timeline.
struct RunPrediction : TimeBreakdown {
  /// As `predict` gives it.
  Prediction prediction;
};

/// Where the figures of a Run come from.
enum class Origin : std::uint8_t {
  /// A ledger without times.
  typed,
  /// A timed run whose ranks each had a core.
  measured,
  /// A run whose ranks shared cores, or whose GPU was emulated.
  rehearsed,
  /// A fitted Model.
  fitted,
};

/// The analysis of one ledger, or of a Model at one rank count: its profile, its measured times and
/// its predictions.
///
///     const std::vector machines{bsp::Machine::find("infiniband-200g")};
///     const bsp::Run run = bsp::Run::of("run.jsonl", machines);
///     const double predicted = run.on_machines[0].prediction.predicted_seconds;
///     if (run.measured) std::cout << predicted / run.measured->diagnosis.whole.seconds();
struct Run {
  /// Whether the figures were typed, measured, rehearsed or fitted.
  Origin origin = Origin::typed;
  /// The ledger's file. For a Model it is empty, or "the model" in a Study.
  std::string path;
  /// The ledger without its supersteps, totals and timeline.
  Ledger ledger;
  /// The supersteps summed by label. It has no rows for a Model.
  Profile profile;
  /// Present if `origin` is `measured`.
  std::optional<TimeBreakdown> measured;
  /// One prediction for each machine, in the order given.
  std::vector<RunPrediction> on_machines;
  /// Who sent how much to whom. Empty for a Model.
  TrafficMap traffic;

  /// Called for each superstep line with its start time and duration. These are measured if the run
  /// was, and otherwise predicted on the first machine.
  using StepVisit = FunctionRef<void(const Superstep&, double start_seconds, double seconds)>;

  /// Analyses a ledger and predicts it on each of `machines`, which may be empty. It reads the file
  /// twice and keeps no supersteps in memory, unless it is a pipe. Throws FileError, and UsageError
  /// as `predict` does.
  [[nodiscard]] static Run of(const std::string& ledger_path, std::span<const Machine> machines,
                              const PredictOptions& options = {},
                              std::optional<StepVisit> visit = std::nullopt);
  /// Evaluates a model at `p` ranks on each of `machines`. The result has no profile, timeline or
  /// traffic. Throws UsageError as `predict` does.
  [[nodiscard]] static Run of(const Model& model, int p, const Variables& parameters,
                              std::span<const Machine> machines,
                              const PredictOptions& options = {});
};

}  // namespace bsp
