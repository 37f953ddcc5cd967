#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/run.hpp>
#include <bsp/cost/scaling.hpp>

namespace bsp {

struct StudyRequest {
  /// Of one program.
  std::vector<std::string> ledger_paths{};
  std::optional<Model> model = std::nullopt;
  /// For the model. Default: doublings up to 16 times the most that it was fitted on.
  std::vector<int> rank_counts{};
  /// For the model. Default: those of the largest ledger, or else the largest that it was fitted
  /// on.
  Variables parameters{};
  std::vector<Machine> machines{};
  /// Whether the machines only stand in because nobody named one. Measurements then come first.
  bool are_machines_assumed = false;
  PredictOptions options{};
};

/// One problem on several numbers of ranks.
struct Series {
  /// The problem grows with p.
  bool is_weak_scaling = false;
  /// Places among the study's runs, in rising order of p. For one p the most trusted comes first: a
  /// rehearsal, whose prediction owes nothing to a real run, then other ledgers, then the model.
  std::vector<std::size_t> runs;
  /// For each machine, with a row for each of those runs.
  std::vector<Scaling> scalings;

  /// The row with the most ranks that is at least `Scaling::least_efficiency` efficient.
  [[nodiscard]] std::optional<std::size_t> largest_efficient(std::size_t machine) const;
};

/// What a report tells: some runs of one program, on some machines.
struct Study {
  std::vector<Machine> machines;
  bool are_machines_assumed = false;
  std::vector<Run> runs;
  std::vector<Series> series;
  /// The run to look at first.
  std::size_t focus = 0;
  std::vector<std::string> warnings;

  /// Throws FileError, and UsageError for a request that makes no sense.
  [[nodiscard]] static Study of(const StudyRequest& request);

  [[nodiscard]] const Series& series_of(std::size_t run) const;
  /// Whether the verdict on a run is that of its measurement, and not of a prediction.
  [[nodiscard]] bool goes_by_measurement(const Run& run) const {
    return are_machines_assumed && run.measured;
  }
  [[nodiscard]] const Account& account(const Run& run, std::size_t machine) const {
    return are_machines_assumed && run.measured ? *run.measured : run.outlooks[machine];
  }
};

}  // namespace bsp
