#pragma once

#include <map>
#include <string>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/buffer.hpp"
#include "cost/ledger_writer/gpu_log.hpp"
#include "cost/ledger_writer/step_summary.hpp"

namespace bsp::detail {

/// The binary ledger records of one rank, or the merged records of several.
struct RecordBlock {
  /// In the order in which the rank took them. They must be sorted by key before blocks are merged.
  std::vector<StepSummary> steps;
  std::vector<RankWork> work;
  /// In these spans, `step` holds the superstep's key and not its number.
  std::vector<TimelineSpan> timeline;
  /// The `label_keys` text of each superstep, by StepSummary::site_rank and `site`.
  std::map<std::pair<int, std::uint32_t>, std::string> label_keys_by_site;
  GpuLog gpu;
  /// Ledger lines that are already formatted.
  Buffer lines;
  /// The number of blocks that were forwarded to rank 0 since the last flush.
  std::uint64_t forwarded_count = 0;

  [[nodiscard]] const std::string& label_keys_of(const StepSummary& step) const {
    return label_keys_by_site.at({step.site_rank, step.site});
  }

  /// Serializes the block, for `merge` on another rank.
  [[nodiscard]] Buffer packed() const;
  void merge(Bytes packed);
  void clear();
};

}  // namespace bsp::detail
