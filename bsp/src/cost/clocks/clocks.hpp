#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include <bsp/cost/prediction.hpp>

#include "cost/clocks/neighbour_graphs.hpp"
#include "cost/clocks/price.hpp"
#include "cost/clocks/spare_work.hpp"

namespace bsp::detail {

/// Sums the prices of supersteps along the critical path. Each rank has a clock, which its work
/// advances. A sync sets its members' clocks to the latest of them plus the cost of the sync, and
/// an exchange among neighbours sets each clock by its neighbours' alone. A started exchange runs
/// from the latest start, beside the work that follows. With only blocking syncs of all ranks this
/// is a plain sum.
class Clocks {
 public:
  /// `row` is the index of the superstep's label, counted from 0 in order of first appearance.
  /// `graph` may be null. Takes what is hidden off `price`, and gives it the ranks' waits for
  /// neighbours.
  void add(const Superstep& step, Price& price, const NeighbourGraph* graph, int p,
           std::size_t row);

  /// The cost of the critical path: the chain of supersteps that ends last.
  [[nodiscard]] Cost total() const;
  /// The cost of one label. A group's times count by its share of the ranks, and its compute
  /// includes the wait for other groups.
  [[nodiscard]] const Cost& row(std::size_t row) const { return rows_[row]; }

 private:
  /// The sums along the chain of supersteps that has led to a clock.
  struct Chain {
    std::uint64_t supersteps = 0;
    double w = 0;
    double h = 0;
    double compute_seconds = 0;
    double gpu_seconds = 0;
    double communication_seconds = 0;
    double latency_seconds = 0;
    double hidden_seconds = 0;

    [[nodiscard]] double seconds() const {
      return compute_seconds + communication_seconds + latency_seconds;
    }
    void add_work(const Price::Work& work, double times = 1);
    /// Adds the superstep's exchange so many times, each with `hidden` seconds of it hidden.
    void add_exchanges(const Superstep& step, const Price& price, double hidden,
                       std::uint64_t count);
  };

  /// What a superstep does to its members' clocks.
  struct Passage {
    /// Their total wait for the latest, beyond the work of the slowest. It may be negative.
    double waited_seconds;
    /// Their mean.
    double hidden_seconds;
  };

  [[nodiscard]] const Chain& clock_of(int rank) const;
  [[nodiscard]] Passage meet_all(const Superstep& step, const Price& price, int p);
  [[nodiscard]] Passage meet_neighbours(const Superstep& step, Price& price,
                                        const NeighbourGraph* graph);
  /// Counts what overlap could save: a blocking exchange hides behind the next superstep's compute,
  /// as if none of that needed its data, and a halo loses its barrier.
  void note_gain(const Superstep& step, const Price& price, double weight, std::size_t row);

  /// The clock of every rank that is not in `ahead_`.
  Chain common_;
  std::map<int, Chain> ahead_;
  std::vector<Cost> rows_;
  SpareWork spare_work_;
  /// What the next superstep's work could hide of the latest, had that been started.
  double unhidden_seconds_ = 0;
  std::size_t unhidden_row_ = 0;
};

/// Whether an exchange of this collective, or of none, has a form that overlaps with compute.
[[nodiscard]] bool can_be_started(std::string_view collective);

/// Adds to the three terms of `cost`, and updates `predicted_seconds`.
void add_seconds(Cost& cost, double compute, double communication, double latency);

}  // namespace bsp::detail
