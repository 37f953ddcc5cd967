#pragma once

#include <mutex>

#include "cost/ledger_writer/record_block.hpp"
#include "runtime/recording/site_table.hpp"

namespace bsp::detail {

/// The records of one rank that have not yet been passed on towards the LedgerWriter.
struct RecordBuffer {
  RecordBuffer(int own_rank, int rank_count) : rank(own_rank), sites(own_rank, rank_count) {}

  /// Locks the buffer if other threads may empty it. Hold the result during every access.
  [[nodiscard]] std::unique_lock<std::mutex> lock() {
    return is_shared ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  }

  /// Copies into the block the names of the sites that it uses, so that it can be read without
  /// `sites`.
  void name_steps() {
    std::uint32_t named = StepSummary::no_site;
    for (const StepSummary& step : block.steps) {
      if (step.site == StepSummary::no_site || std::exchange(named, step.site) == step.site)
        continue;
      block.label_keys_by_site.try_emplace({rank, step.site}, sites.label_keys_json(step.site));
    }
  }

  void clear(Nanoseconds time) {
    block.clear();
    sites.trim();
    cleared = time;
  }

  int rank;
  RecordBlock block;
  SiteTable sites;
  Nanoseconds cleared = now();
  /// Set during a flush, when no RecordForwarder may touch the block.
  bool is_being_flushed = false;
  bool is_shared = false;
  std::mutex mutex;
};

}  // namespace bsp::detail
