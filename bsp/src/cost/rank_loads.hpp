#pragma once

#include <optional>
#include <unordered_map>

#include <bsp/cost/diagnosis.hpp>
#include <bsp/cost/ledger.hpp>

#include "cost/classic.hpp"

namespace bsp::detail {

/// Each rank's work over a whole run, declared or timed.
class RankLoads {
 public:
  /// The totals of a finished run say it exactly. Without them it is pieced together from the
  /// supersteps, in which all but the slowest rank are taken as equal unless they are listed.
  RankLoads(const Ledger& records, WorkSource source);

  void add(const Superstep& step);
  /// Sets the efficiencies and the busiest rank.
  void complete(Diagnosis& diagnosis) const;

 private:
  int p_;
  WorkSource source_;
  bool is_exact_;
  double common_ = 0;
  std::unordered_map<int, double> beyond_common_;
};

}  // namespace bsp::detail
