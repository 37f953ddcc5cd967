#pragma once

#include <vector>

#include "cost/clocks/neighbour_graphs.hpp"

namespace bsp::detail {

/// Each member's compute time, stretched about the mean so that the largest becomes
/// `slowest.largest` and the mean `slowest.mean`. An outlier that was left out of the slowest time
/// then does not shorten the others'.
[[nodiscard]] std::vector<double> stretched_to(const std::vector<double>& amounts, Spread slowest);

/// How much each superstep's compute lengthens the critical path, where ranks wait for their
/// neighbours only. A rank that is slow in one step is then often ahead from the step before, so
/// the slowest times of the steps would add up to too much.
class ComputeGrowth {
 public:
  explicit ComputeGrowth(const Ledger& records);

  /// Whether the ledger has steps that are no barriers, without which this tells nothing.
  [[nodiscard]] bool is_needed() const { return !clocks_.empty(); }
  /// Call it for each superstep in order, with the time of its slowest rank.
  [[nodiscard]] double add(const Superstep& step, double slowest_seconds);

 private:
  NeighbourGraphs graphs_;
  std::vector<double> clocks_;
};

}  // namespace bsp::detail
