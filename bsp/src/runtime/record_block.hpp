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

/// What has been recorded by one rank, or gathered from several.
struct RecordBlock {
  /// Sorted by key.
  std::vector<StepSummary> steps;
  std::vector<RankWork> work;
  /// `step` holds the superstep's key.
  std::vector<TimelineSpan> timeline;
  /// By the rank and site of a superstep's first member.
  std::map<std::pair<int, std::uint32_t>, std::string> namings;
  GpuLog gpu;
  /// Finished lines.
  Buffer lines;
  /// The blocks that went ahead to rank 0 since the last `gather`.
  std::uint64_t letter_count = 0;

  [[nodiscard]] const std::string& naming_of(const StepSummary& step) const {
    return namings.at({first_member_of(step.key), step.site});
  }

  [[nodiscard]] Buffer packed() const;
  void merge(Bytes packed);
  /// Collective: merges all ranks' blocks into rank 0's, up a tree. There `work` ends up sorted by
  /// key and rank. If a rank's failure interrupts it, it does so before any block has changed.
  void gather(Channel& channel, std::uint64_t superstep);
  void clear();
};

}  // namespace bsp::detail
