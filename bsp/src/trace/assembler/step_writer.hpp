#pragma once

#include <map>

#include "core/buffer.hpp"
#include "cost/ledger_writer/traffic_table.hpp"
#include "trace/assembler/step.hpp"

namespace bsp::detail::trace {

/// Turns supersteps into lines of a ledger, and keeps each rank's totals and timeline.
class StepWriter {
 public:
  /// `names` must outlive this.
  StepWriter(const Names& names, int p);

  void append_step(Buffer& out, const Step& step);
  /// Appends the totals and the timeline.
  void append_records(Buffer& out) const;
  [[nodiscard]] std::uint64_t step_count() const { return step_count_; }

 private:
  struct Totals {
    RankTotals sums;
    TrafficTable traffic;
    Nanoseconds last_compute = 0;
  };

  struct Rank {
    Nanoseconds time = 0;
    std::uint64_t step_count = 0;
    std::vector<TimelineSpan> timeline;
  };

  [[nodiscard]] Totals& totals_of(Names::Id name, int rank);
  /// The keys that say who waited for whom, where the totals do not.
  [[nodiscard]] std::string dependency_keys(const Step& step);
  void add_to_totals(const Step& step, const Member& member, const Counts& counts,
                     const Durations& durations);
  void add_to_timeline(const Member& member, const Durations& durations);

  const Names& names_;
  int p_;
  std::uint64_t step_count_ = 0;
  /// Whether the last superstep had all ranks wait for each other.
  bool are_in_step_ = true;
  std::map<std::pair<Names::Id, std::string>, std::string> label_keys_;
  std::map<Names::Id, std::map<int, Totals>> totals_;
  std::vector<Rank> ranks_;
};

}  // namespace bsp::detail::trace
