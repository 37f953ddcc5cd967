#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

namespace bsp {

/// The prediction at one rank count. Speed-up and efficiency are relative to the first row, which
/// is taken as perfectly efficient.
struct ScalingRow {
  Prediction prediction;
  int nodes = 0;
  double speedup = 0;
  double efficiency = 0;
  double node_hours = 0;
  /// 0 if it is not known.
  double memory_bytes_per_node = 0;
  /// Also true if either the need or the node's memory is not known.
  bool fits_in_memory = true;
};

/// A comparison of the predictions for one program at several rank counts.
///
///     std::vector<bsp::Prediction> predictions;
///     for (const int p : {64, 256}) predictions.push_back(bsp::predict(model, machine, p, {}));
///     const bsp::Scaling scaling = bsp::compare_rank_counts(predictions, 64, false);
///     if (scaling.recommended) std::cout << scaling.rows[*scaling.recommended].nodes;
struct Scaling {
  /// The recommended row is the fastest (in weak scaling, the largest) that uses its node-hours at
  /// least this efficiently, relative to the cheapest row that fits in memory.
  static constexpr double least_efficiency = 0.8;

  std::vector<ScalingRow> rows;
  int ranks_per_node = 1;
  /// Whether the problem grows with p.
  bool is_weak = false;
  /// Indices into `rows`. Empty if no rank count fits in memory.
  std::optional<std::size_t> recommended;
  std::optional<std::size_t> fastest;
  /// The warnings of all rows. Of those that differ only in their numbers, the first is kept.
  std::vector<std::string> warnings;
};

/// Makes a row of each prediction. They must be sorted by increasing p, and `ranks_per_node` must
/// be at least 1, or it throws UsageError. With `is_weak_scaling` the problem grows with p, so a
/// constant time is perfectly efficient.
[[nodiscard]] Scaling compare_rank_counts(std::vector<Prediction> predictions, int ranks_per_node,
                                          bool is_weak_scaling);

}  // namespace bsp
