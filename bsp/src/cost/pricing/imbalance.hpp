#pragma once

#include <map>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "cost/clocks/row_name.hpp"

namespace bsp::detail {

/// Estimates the compute time of a superstep's slowest rank without the operating system's noise.
/// The longest of a thousand short times is that of whichever rank met an interrupt. So a rank
/// counts as slower than the mean only as far as there is other evidence: its declared work, its
/// being slow repeatedly, many ranks being slow, or a delay that dwarfs all other work. In a
/// rehearsal, that all ranks of one worker are slow is evidence of a slow core instead.
class Imbalance {
 public:
  /// Reads only the header and the totals of `records`.
  explicit Imbalance(const Ledger& records);

  /// Call it for each timed superstep, in order. `row` is the index of the superstep's label.
  [[nodiscard]] double slowest_seconds(const Superstep& step, const Timing& timing,
                                       std::size_t row);

 private:
  struct Row {
    double steady_ratio = 1;
    bool had_straggler = true;
  };

  int p_;
  /// The part of the variance of the logarithms of the times that is due to the workers' cores.
  double pace_variance_ = 0;
  std::map<RowName, double, std::less<>> steady_ratios_;
  std::map<std::size_t, Row> rows_;
};

}  // namespace bsp::detail
