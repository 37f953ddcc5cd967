#pragma once

#include <map>
#include <span>

#include <bsp/cost/run.hpp>

#include "cost/clocks/price.hpp"

namespace bsp::detail {

/// Builds the Timeline of a ledger's supersteps. It does not use the recorded start times: they
/// restart with each block, and include the writing of the ledger, which is in no superstep.
class TimelineBuilder {
 public:
  /// `recorded` must be sorted by step and rank, and must outlive this object.
  TimelineBuilder(int p, std::span<const TimelineSpan> recorded);

  [[nodiscard]] double clock_seconds() const { return clock_seconds_; }
  void add_measured(const Superstep& step, std::size_t row, const Breakdown& time);
  void add_predicted(const Superstep& step, std::size_t row, const Price& price);
  [[nodiscard]] Timeline finish() && { return std::move(timeline_); }

 private:
  /// A rank that is shown in the timeline, with its compute time in one superstep.
  struct RankCompute {
    int rank;
    double compute_seconds;
  };

  [[nodiscard]] std::span<const TimelineSpan> recorded_in(const Superstep& step) const;
  [[nodiscard]] std::vector<RankCompute> compute_times_of(const Superstep& step,
                                                          const Price& price) const;
  /// Delays the start of each rank so that all leave the barrier together.
  void leave_gaps_for_late_hosts(const Superstep& step);
  void lay_out(std::uint64_t number, std::size_t row, const std::vector<RankCompute>& compute_times,
               const Price& price);
  void lay_out_among_neighbours(const Superstep& step, std::size_t row,
                                const std::vector<RankCompute>& shown, const Price& price);
  /// Starts the superstep with this number. After a gap in the sample, all ranks restart from the
  /// run's clock.
  void enter(std::uint64_t number);
  [[nodiscard]] double& clock_of(int rank);
  void advance(const Superstep& step, const Breakdown& time);

  int p_;
  std::span<const TimelineSpan> recorded_;
  Timeline timeline_;
  double clock_seconds_ = 0;
  std::map<int, double> rank_clocks_;
  std::uint64_t next_number_ = 0;
  std::uint64_t steps_laid_out_ = 0;
  std::uint64_t steps_per_slice_ = 1;
};

}  // namespace bsp::detail
