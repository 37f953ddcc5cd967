#pragma once

#include <span>

#include <bsp/cost/prediction.hpp>
#include <bsp/cost/run_summary.hpp>

namespace bsp::detail {

/// One part of a model at one point on one machine.
struct PricedPart {
  ProfileRow name;
  Estimate supersteps;
  Estimate w;
  Estimate h;
  /// As `PartSummary::chains`, but `compute` is the share of the compute time below.
  std::vector<ChainShare> shares{};
  /// The times alone, with the laws as estimated and at the ends of their intervals.
  Cost likely{};
  Cost low{};
  Cost high{};
};

/// Gives `prediction`, which has its machine, the rows, the totals and their intervals. As for a
/// ledger, the times are those of the chain that takes longest, and S, W and H those of the longest
/// in the classic model.
void sum_longest_chain(std::span<const PricedPart> parts, bool is_refined, Prediction& prediction);

}  // namespace bsp::detail
