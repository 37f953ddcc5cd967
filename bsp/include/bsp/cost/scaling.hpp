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
  /// Its `p` is the row's rank count.
  Prediction prediction;
  /// p divided by `Scaling::ranks_per_node`, rounded up.
  int nodes = 0;
  /// The speed-up over one rank, with that first row's taken as its p.
  double speedup = 0;
  /// `speedup` divided by p.
  double efficiency = 0;
  /// `nodes` times the predicted time in hours.
  double node_hours = 0;
  /// In bytes, as `Prediction::memory_of` gives it. 0 if nothing is known of it.
  Estimate node_memory{};
  /// In the nodes' memory, and with GPU work also in the cards'.
  MemoryFit memory_fit = MemoryFit::unknown;
  /// In the nodes' memory alone.
  MemoryFit node_fit = MemoryFit::unknown;

  /// Whether memory allows this count to be recommended. A typed formula says nothing of memory.
  [[nodiscard]] bool surely_fits() const {
    return memory_fit == MemoryFit::fits || prediction.model == "formula";
  }
};

/// What wastes most of the node-hours that are added between two rank counts.
struct ScalingLimit {
  /// An index into `Scaling::rows`: the larger of the two.
  std::size_t row = 0;
  /// `work` is compute that does not shrink with more ranks.
  Bound cause = Bound::work;
  /// The phase of the supersteps whose cost grows most.
  std::string phase;
  /// The label of those supersteps.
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

  /// One for each prediction, by increasing p.
  std::vector<ScalingRow> rows;
  /// The ranks that fill a node.
  int ranks_per_node = 1;
  /// Whether the problem grows with p.
  bool is_weak = false;
  /// The index of the row to ask for; see `least_efficiency`. Its time is known, and it is known to
  /// fit in memory. Empty if there is no such row.
  std::optional<std::size_t> recommended;
  /// Chosen as `recommended` is, but among the rows that are not known to exceed the memory.
  std::optional<std::size_t> efficient;
  /// The index of the row with the shortest known time, among those same rows. Empty if none has
  /// one.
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
