#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <bsp/cost/prediction.hpp>

namespace bsp::detail {

/// What a model asks for one superstep.
struct Price {
  struct Work {
    double w = 0;
    double seconds = 0;
    /// A part of `seconds`.
    double gpu_seconds = 0;
  };

  Work slowest;
  /// For each rank that synced. If empty, all did as much as the slowest.
  std::vector<Work> by_rank;
  double communication_seconds = 0;
  double latency_seconds = 0;
  /// The ranks' mean compute time.
  double mean_seconds = 0;

  /// `amount` is any measure of the ranks' work.
  [[nodiscard]] static Price of_work(Work slowest, Spread amount) {
    const double balance = amount.mean < amount.largest ? amount.mean / amount.largest : 1;
    return {slowest, {}, 0, 0, balance * slowest.seconds};
  }
};

/// Adds up prices, with groups: each rank has a clock, its work moves it on, and a sync moves its
/// members' clocks to their latest plus the cost of the sync. Without groups that is a plain sum.
class Clocks {
 public:
  /// `row` numbers the labels, from 0 in order of appearance.
  void add(const Superstep& step, const Price& price, int p, std::size_t row);

  /// Of the chain of supersteps that ends last.
  [[nodiscard]] Cost total() const;
  [[nodiscard]] const Cost& row(std::size_t row) const { return rows_[row]; }

 private:
  /// The latest clock of the members once each has done its work. Adds to `waited_seconds` how long
  /// they all wait for it, beyond the slowest's work.
  [[nodiscard]] Cost latest_arrival(const Superstep& step, const Price& price, int p,
                                    double& waited_seconds) const;

  /// A clock holds the sums along the chain of supersteps that led to it. This is the one of every
  /// rank that is not in `ahead_`.
  Cost common_;
  std::map<int, Cost> ahead_;
  std::vector<Cost> rows_;
};

void add_seconds(Cost& cost, double compute, double communication, double latency);

}  // namespace bsp::detail
