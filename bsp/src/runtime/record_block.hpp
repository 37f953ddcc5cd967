#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/buffer.hpp"
#include "cost/step_summary.hpp"
#include "runtime/channel.hpp"
#include "runtime/gpu_log.hpp"

namespace bsp::detail {

/// What has been recorded since the ledger was last written.
struct RecordBlock {
  /// Sorted by key.
  std::vector<StepSummary> steps;
  std::vector<RankWork> work;
  /// `step` holds the superstep's key.
  std::vector<TimelineSpan> timeline;
  /// By rank and site, for the supersteps of groups whose first member is not rank 0.
  std::map<std::pair<int, std::uint32_t>, std::string> namings;
  GpuLog gpu;
  /// Finished lines.
  Buffer lines;

  /// Collective: merges all ranks' blocks into rank 0's, up a tree. There `work` ends up sorted by
  /// key and rank. If a rank's failure interrupts it, it does so before any block has changed.
  void gather(Channel& channel, std::uint64_t superstep);
  void clear();
};

}  // namespace bsp::detail
