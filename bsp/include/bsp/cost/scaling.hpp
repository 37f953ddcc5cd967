#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bsp/cost/diagnosis.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {

/// The prediction at one rank count. Speed-up and efficiency are relative to the first row whose
/// time is known, which is taken as perfectly efficient. They and the node-hours mean nothing
/// unless the row's own time is known.
struct ScalingRow {
  Prediction prediction;
  int nodes = 0;
  double speedup = 0;
  double efficiency = 0;
  double node_hours = 0;
  /// In bytes, with every rank as full as the fullest. 0 if nothing is known of it.
  Estimate node_memory{};
  /// In the nodes' memory, and with GPU work also in the cards'.
  MemoryFit memory_fit = MemoryFit::unknown;
  /// In the nodes' memory alone.
  MemoryFit node_fit = MemoryFit::unknown;
};

/// What wastes most of the node-hours that are added between two rank counts.
struct ScalingLimit {
  /// An index into `Scaling::rows`: the larger of the two.
  std::size_t row = 0;
  /// `work` is compute that does not shrink with more ranks.
  Bound cause = Bound::work;
  std::string phase;
  std::string label;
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
  /// Indices into `rows`, among those whose time is known. `recommended` is known to fit in memory.
  /// The others are not known to exceed it, and `efficient` is chosen as `recommended` is.
  std::optional<std::size_t> recommended;
  std::optional<std::size_t> efficient;
  std::optional<std::size_t> fastest;
  /// The least and the most nodes that would be recommended if compute, or all else, were at the
  /// ends of the intervals. Rows whose time is unknown count too.
  Interval recommended_nodes{};
  /// What limits scaling beyond the efficient row. Empty if the predictions have no rows.
  std::optional<ScalingLimit> limit;
  /// The warnings of all rows. Of those that differ only in their numbers, the first is kept.
  std::vector<std::string> warnings;

  /// The row that an answer is about: the recommended or else the efficient one. Without those, for
  /// a run on GPUs the first that is likely to fit in them, and else the last.
  [[nodiscard]] std::size_t described() const;
};

/// Makes a row of each prediction. They must be sorted by increasing p, and `ranks_per_node` must
/// be at least 1, or it throws UsageError. With `is_weak_scaling` the problem grows with p, so a
/// constant time is perfectly efficient. A Formula's prediction is of no program, and is
/// recommended without regard to memory.
[[nodiscard]] Scaling compare_rank_counts(std::vector<Prediction> predictions, int ranks_per_node,
                                          bool is_weak_scaling);

}  // namespace bsp
