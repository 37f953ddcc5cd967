#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include <bsp/cost/diagnosis.hpp>
#include <bsp/cost/ledger.hpp>

#include "cost/pricing/classic.hpp"

namespace bsp::detail {

/// Sums each rank's work, declared or timed, over a whole run, for the load-balance metrics.
class RankLoads {
 public:
  /// Uses the ledger's totals by rank if the run finished. Otherwise the work is estimated from the
  /// supersteps given to `add`; in one without a list by rank, all but the slowest rank are taken
  /// as equal.
  RankLoads(const Ledger& records, WorkSource source);

  void add(const Superstep& step);
  /// Sets the efficiencies, the busiest rank and the latest host.
  void complete(Diagnosis& diagnosis) const;

 private:
  int p_;
  WorkSource source_;
  bool is_exact_;
  double common_ = 0;
  std::unordered_map<int, double> beyond_common_;
  std::map<int, double> host_delay_seconds_;
};

}  // namespace bsp::detail
