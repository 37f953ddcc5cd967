#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/run.hpp>

namespace bsp {

/// One quantity in two runs.
struct Change {
  double before = 0;
  double after = 0;

  /// The relative change: 0.05 for 5% more. Infinite if `before` is 0 and `after` is not.
  [[nodiscard]] double growth() const;
};

/// The sums S, W (flops) and H (words) of two runs, and their times.
struct Changes {
  Change supersteps;
  Change w;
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
  struct Row : Changes {
    std::string phase;
    std::string label;
  };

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
