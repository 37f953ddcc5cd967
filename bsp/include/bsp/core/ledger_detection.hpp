#pragma once

#include <string>

// Recognising ledgers on disk without reading them whole. No call throws, or reads from a pipe.

namespace bsp {

/// The header of the ledger at `path`, recorded or typed. Empty if there is no ledger.
[[nodiscard]] std::string ledger_header(const std::string& path);

[[nodiscard]] inline bool holds_ledger(const std::string& path) {
  return !ledger_header(path).empty();
}

/// Whether `path` is a file with content that is no ledger, which a ledger must not replace.
[[nodiscard]] bool holds_other_than_ledger(const std::string& path);

/// Where a run that did not end well leaves its ledger when `path` holds a whole one:
/// run.partial for run.jsonl.
[[nodiscard]] std::string partial_ledger_path(const std::string& path);

}  // namespace bsp
