#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <bsp/cost/ledger.hpp>

namespace bsp::detail {

/// Phase, label and source.
using RowName = std::tuple<std::string, std::string, std::string>;

/// Tells the compute time of a superstep's slowest rank from the noise of the timer.
///
/// The longest of a thousand short times is that of whichever rank met an interrupt. So a rank
/// counts as slower than the mean only as far as something bears it out: its declared work, its
/// being slow time after time, many ranks being slow, or a delay that dwarfs all other work.
class Imbalance {
 public:
  /// Of `records` it reads the totals.
  explicit Imbalance(const Ledger& records);

  /// For timed supersteps, in their order. `row` numbers their labels.
  [[nodiscard]] double slowest_seconds(const Superstep& step, const Timing& timing,
                                       std::size_t row);

 private:
  struct Row {
    double steady_ratio = 1;
    bool had_straggler = true;
  };

  int p_;
  std::map<RowName, double, std::less<>> steady_ratios_;
  std::map<std::size_t, Row> rows_;
};

}  // namespace bsp::detail
