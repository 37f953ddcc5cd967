#pragma once

#include <mutex>

#include "runtime/record_block.hpp"
#include "runtime/site_table.hpp"

namespace bsp::detail {

/// What one rank has recorded and not yet handed in.
struct Notebook {
  Notebook(int own_rank, int rank_count) : rank(own_rank), sites(own_rank, rank_count) {}

  /// To be held for any use, once other threads may empty it.
  [[nodiscard]] std::unique_lock<std::mutex> hold() {
    return is_shared ? std::unique_lock(mutex) : std::unique_lock<std::mutex>();
  }

  /// Lets the block stand without the table of sites.
  void name_steps() {
    std::uint32_t named = StepSummary::no_site;
    for (const StepSummary& step : block.steps) {
      if (step.site == StepSummary::no_site || std::exchange(named, step.site) == step.site)
        continue;
      block.namings.try_emplace({rank, step.site}, sites.naming(step.site));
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
  /// From the start of a flush on, the block is that flush's alone.
  bool is_being_flushed = false;
  bool is_shared = false;
  std::mutex mutex;
};

}  // namespace bsp::detail
