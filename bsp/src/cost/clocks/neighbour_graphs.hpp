#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/sorted_set.hpp"
#include "cost/clocks/row_name.hpp"

namespace bsp::detail {

/// Each rank's neighbours. A rank without any has no entry.
using NeighbourGraph = std::map<int, std::vector<int>>;

/// Who waits for whom in the supersteps among neighbours, by label.
class NeighbourGraphs {
 public:
  explicit NeighbourGraphs(const Ledger& records) {
    for (const RankTotals& totals : records.totals) {
      if (totals.neighbours.empty()) continue;
      std::vector<int>& ranks = graphs_[{totals.phase, totals.label, totals.source}][totals.rank];
      ranks.insert(ranks.end(), totals.neighbours.begin(), totals.neighbours.end());
      sort_and_drop_repeats(ranks);
    }
  }

  /// Null if the superstep waits for all its ranks, or if the ledger does not say for which.
  [[nodiscard]] const NeighbourGraph* of(const Superstep& step) const {
    if (!step.is_among_neighbours) return nullptr;
    const auto found = graphs_.find(std::tie(step.phase, step.label, step.source));
    return found == graphs_.end() ? nullptr : &found->second;
  }

 private:
  std::map<RowName, NeighbourGraph, std::less<>> graphs_;
};

}  // namespace bsp::detail
