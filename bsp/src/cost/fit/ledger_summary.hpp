#pragma once

#include <span>
#include <string>

#include <bsp/cost/model.hpp>

namespace bsp::detail {

struct LedgerSummaries {
  /// Has `program`, `runs`, and `parts` without laws.
  Model model;
  /// The ledger of each run.
  std::vector<std::string> paths;
  /// Whether all ledgers hold the bytes that were allocated, and not only resident sizes.
  bool is_memory_counted = true;
};

/// Reads each ledger twice. Labels that differ only in their numbers become one part, if the runs
/// do not all have the same or there are more than eight; kernels' names are merged likewise.
/// Throws FileError, also for a ledger that is partial or is of another program, and UsageError for
/// too many labels.
[[nodiscard]] LedgerSummaries summarise_ledgers(std::span<const std::string> paths);

}  // namespace bsp::detail
