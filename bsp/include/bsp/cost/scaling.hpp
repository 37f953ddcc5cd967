#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/prediction.hpp>

namespace bsp {

/// One number of ranks. Speed-up and efficiency count from the first, taken as perfectly efficient.
struct ScalingRow {
  Prediction prediction;
  int nodes = 0;
  double speedup = 0;
  double efficiency = 0;
  double node_hours = 0;
  /// 0 if it is not known.
  double memory_bytes_per_node = 0;
  bool fits_in_memory = true;
};

struct Scaling {
  /// The recommended count is the fastest that is at least this efficient in node-hours, beside the
  /// cheapest that fits in memory.
  static constexpr double least_efficiency = 0.8;

  std::vector<ScalingRow> rows;
  int ranks_per_node = 1;
  /// Places among the rows. None if no count fits in memory.
  std::optional<std::size_t> recommended;
  std::optional<std::size_t> fastest;
  /// Of all rows, each once.
  std::vector<std::string> warnings;
};

/// `predictions` are in rising order of p. With `is_weak_scaling` the problem grows with p, so a
/// time that stays the same is perfectly efficient.
[[nodiscard]] Scaling compare_rank_counts(std::vector<Prediction> predictions, int ranks_per_node,
                                          bool is_weak_scaling);

}  // namespace bsp
