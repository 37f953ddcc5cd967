#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <bsp/cost/prediction.hpp>

namespace bsp::detail {

enum class WorkSource : std::uint8_t { declared, timed };

/// The classic model, with groups: each rank has a clock, its work moves it on, and a sync moves
/// its members' clocks to their latest plus g * h + l. Without groups that is W / r + g H + l S.
class Clocks {
 public:
  Clocks(const Machine& machine, WorkSource source)
      : r_(machine.r), g_(machine.g), l_(machine.l), source_(source) {}

  /// `row` numbers the labels, from 0 in order of appearance.
  void add(const Superstep& step, int p, std::size_t row);

  /// Of the chain of supersteps that ends last.
  [[nodiscard]] Cost total() const;
  [[nodiscard]] Cost row(std::size_t row) const { return with_sum(rows_[row]); }

 private:
  /// A time, as the sums along the chain of supersteps that led to it.
  struct Chain {
    double w = 0;
    double h = 0;
    std::uint64_t supersteps = 0;
  };

  [[nodiscard]] static Cost with_sum(Cost cost);
  [[nodiscard]] Cost cost_of(const Chain& chain) const;
  [[nodiscard]] double seconds(const Chain& chain) const {
    return cost_of(chain).predicted_seconds;
  }
  /// Of the member at this place in the superstep's lists, or else of the busiest.
  [[nodiscard]] double flops(const Superstep& step, std::optional<std::size_t> place) const;
  /// The latest clock of the members once each has done its work. Adds to `waited_seconds` how long
  /// they all wait for it, beyond the largest w.
  [[nodiscard]] Chain latest_arrival(const Superstep& step, int p, double& waited_seconds) const;

  double r_;
  double g_;
  double l_;
  WorkSource source_;
  /// Of every rank that is not in `ahead_`.
  Chain common_;
  std::map<int, Chain> ahead_;
  std::vector<Cost> rows_;
};

}  // namespace bsp::detail
