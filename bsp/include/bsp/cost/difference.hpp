#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/run.hpp>

namespace bsp {

/// One quantity in two runs.
struct Change {
  /// Its value in the first run.
  double before = 0;
  /// Its value in the second run.
  double after = 0;

  /// The relative change: 0.05 for 5% more. Infinite if `before` is 0 and `after` is not.
  [[nodiscard]] double growth() const;
};

/// The sums S, W (flops) and H (words) of two runs, and their times.
struct Changes {
  /// S, the number of supersteps.
  Change supersteps;
  /// W, in flops.
  Change w;
  /// H, in words of 8 bytes.
  Change h;
  /// Present only if both runs were measured.
  std::optional<Change> seconds;
};

/// What changed from one run to another, in total and by label. Rows are matched by phase and label
/// and not by source line, since edits move lines.
///
///     const bsp::Run before = bsp::Run::of("before.jsonl", {});
///     const bsp::Run after = bsp::Run::of("after.jsonl", {});
///     const auto difference = bsp::Difference::between(before, after);
///     const bool has_regressed = !difference.grown_beyond(0.05).empty();
struct Difference {
  /// The changes of one label. Its figures are 0 in a run that lacks it.
  struct Row : Changes {
    /// As `Superstep::phase`.
    std::string phase;
    /// As `Superstep::label`.
    std::string label;
  };

  /// The sums over all labels.
  Changes total;
  /// The labels of the first run, then those that only the second has.
  std::vector<Row> rows;
  /// Reasons to doubt the comparison: a partial run, or different rank counts or parameters.
  std::vector<std::string> warnings;

  /// Compares the profiles of two runs.
  [[nodiscard]] static Difference between(const Run& before, const Run& after);
  /// Those of the totals "W", "H" and "S" that grew by more than the fraction `limit`.
  [[nodiscard]] std::vector<std::pair<std::string, Change>> grown_beyond(double limit) const;
};

}  // namespace bsp
