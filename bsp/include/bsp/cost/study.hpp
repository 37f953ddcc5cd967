#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/run.hpp>
#include <bsp/cost/scaling.hpp>

namespace bsp {

/// The input of `Study::of`. It needs at least one machine, and a ledger or a model.
struct StudyRequest {
  /// Ledgers of one program.
  std::vector<std::string> ledger_paths{};
  /// A model of the same program, to evaluate at `rank_counts`.
  std::optional<Model> model = std::nullopt;
  /// The rank counts at which to evaluate the model. By default they double from the smallest that
  /// it was fitted on to 16 times the largest.
  std::vector<int> rank_counts{};
  /// The parameters at which to evaluate the model. Each defaults to its value in the largest
  /// ledger, or else to the largest value that the model was fitted on.
  Variables parameters{};
  /// Every run is predicted on each of these. Text and JSON reports describe the first.
  std::vector<Machine> machines{};
  /// Whether `machines` are defaults that the user did not choose. Measured times then take
  /// precedence over predicted ones.
  bool are_machines_assumed = false;
  /// Used for every prediction.
  PredictOptions options{};
};

/// One problem on several numbers of ranks.
struct Series {
  /// Whether the problem grows with p.
  bool is_weak_scaling = false;
  /// Indices into `Study::runs`, sorted by p. For equal p the order is: rehearsals, whose
  /// predictions are independent of any real run, then other ledgers, then the model.
  std::vector<std::size_t> runs;
  /// One for each machine, with a row for each of `runs`.
  std::vector<Scaling> scalings;

  /// The index of the row with the most ranks that may fit in memory and is known to be at least
  /// `Scaling::least_efficiency` efficient, on the machine with that index. Empty if none is.
  [[nodiscard]] std::optional<std::size_t> largest_efficient(std::size_t machine) const;
};

/// The data behind a report: several runs of one program, each predicted on several machines.
///
///     const bsp::Study study = bsp::Study::of({.ledger_paths = {"p4.jsonl", "p16.jsonl"},
///                                              .machines = {bsp::Machine::find("cray-t3e")}});
///     const bsp::Run& run = study.runs[study.focus];
///     const bsp::Bound bound = study.breakdown(run, 0).diagnosis.whole.bound();
struct Study {
  /// As in StudyRequest, in the order of each run's `on_machines`.
  std::vector<Machine> machines;
  /// As in StudyRequest.
  bool are_machines_assumed = false;
  /// The ledgers in the order given, then the model at each rank count.
  std::vector<Run> runs;
  /// The runs grouped by problem. Each run is in exactly one series.
  std::vector<Series> series;
  /// As in StudyRequest.
  std::optional<Model> model;
  /// With a model: its runs alone, which are the last in `runs`, compared on each machine.
  std::vector<Scaling> allocations;
  /// The index of the run that a report shows first.
  std::size_t focus = 0;
  /// The warnings of the model. Each prediction has its own.
  std::vector<std::string> warnings;

  /// Reads and predicts all runs. Throws FileError for a bad ledger. Throws UsageError if the
  /// request is incomplete or mixes programs, and as `predict` does.
  [[nodiscard]] static Study of(const StudyRequest& request);

  /// The series that contains `runs[run]`, which must exist. The reference points into `series`.
  [[nodiscard]] const Series& series_of(std::size_t run) const;
  /// Whether a report on `run` is based on its measured times, and not on a prediction.
  [[nodiscard]] bool uses_measured_times(const Run& run) const {
    return are_machines_assumed && run.measured;
  }
  /// The measured breakdown if `uses_measured_times`, and otherwise the one predicted on the
  /// machine with that index. The reference points into `run`.
  [[nodiscard]] const TimeBreakdown& breakdown(const Run& run, std::size_t machine) const {
    return are_machines_assumed && run.measured ? *run.measured : run.on_machines[machine];
  }
};

}  // namespace bsp
