#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <bsp/cost/prediction.hpp>

namespace bsp::detail {

/// The predicted cost of one superstep.
struct Price {
  struct Work {
    double w = 0;
    double seconds = 0;
    /// The part of `seconds` that is due to GPU work.
    double gpu_seconds = 0;
  };

  Work slowest;
  /// The work of each rank that synced. If empty, all did as much as the slowest.
  std::vector<Work> by_rank;
  double communication_seconds = 0;
  double latency_seconds = 0;
  /// The ranks' mean compute time.
  double mean_seconds = 0;

  /// A price with compute only. `amount` is any measure of the ranks' work; its ratio of mean to
  /// largest gives `mean_seconds`.
  [[nodiscard]] static Price of_work(Work slowest, Spread amount) {
    const double balance = amount.mean < amount.largest ? amount.mean / amount.largest : 1;
    return {slowest, {}, 0, 0, balance * slowest.seconds};
  }
};

/// Sums the prices of supersteps along the critical path. Each rank has a clock, which its work
/// advances; a sync sets its members' clocks to the latest of them plus the cost of the sync.
/// Without groups this is a plain sum.
class Clocks {
 public:
  /// `row` is the index of the superstep's label, counted from 0 in order of first appearance.
  void add(const Superstep& step, const Price& price, int p, std::size_t row);

  /// The cost of the critical path: the chain of supersteps that ends last.
  [[nodiscard]] Cost total() const;
  [[nodiscard]] const Cost& row(std::size_t row) const { return rows_[row]; }

 private:
  /// The clock of the member that reaches the sync last. Adds to `waited_seconds` the members'
  /// total wait for it, beyond the work of the slowest.
  [[nodiscard]] Cost latest_arrival(const Superstep& step, const Price& price, int p,
                                    double& waited_seconds) const;

  /// The clock of every rank that is not in `ahead_`. A clock holds the sums along the chain of
  /// supersteps that led to it.
  Cost common_;
  std::map<int, Cost> ahead_;
  std::vector<Cost> rows_;
};

/// Adds to the three terms of `cost`, and updates `predicted_seconds`.
void add_seconds(Cost& cost, double compute, double communication, double latency);

}  // namespace bsp::detail
