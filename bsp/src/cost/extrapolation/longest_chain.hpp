#pragma once

#include <span>

#include <bsp/cost/prediction.hpp>
#include <bsp/cost/run_summary.hpp>

#include "cost/pricing/gpu_sums.hpp"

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
  /// The GPU operations of the slowest rank in the same three cases.
  std::vector<GpuOperation> likely_operations{};
  std::vector<GpuOperation> low_operations{};
  std::vector<GpuOperation> high_operations{};
};

/// Gives `prediction`, which has its machine, the rows, the totals and their intervals. As for a
/// ledger, the times are those of the chain that takes longest, and S, W and H those of the longest
/// in the classic model. Adds the GPU operations of the former to `gpu_sums`, unless that is null.
/// Each part has the share of a chain that it has in the nearest run.
void sum_longest_chain(std::span<const PricedPart> parts, bool is_refined, Prediction& prediction,
                       GpuSums* gpu_sums);

}  // namespace bsp::detail
