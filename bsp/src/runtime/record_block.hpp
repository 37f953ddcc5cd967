#pragma once

#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/buffer.hpp"
#include "cost/step_summary.hpp"
#include "runtime/channel.hpp"

namespace bsp::detail {

/// What has been recorded since the ledger was last written.
struct RecordBlock {
  std::vector<StepSummary> steps;
  /// `step` is a place in `steps`.
  std::vector<TimelineSpan> timeline;
  /// Finished lines.
  Buffer lines;

  /// Collective: merges all ranks' blocks into rank 0's, up a tree. If a rank's failure interrupts
  /// it, it does so before any block has changed.
  void gather(Channel& channel, std::uint64_t superstep);
  void clear();
};

}  // namespace bsp::detail
