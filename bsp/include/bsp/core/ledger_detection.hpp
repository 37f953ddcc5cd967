#pragma once

#include <string>

/// \file
/// Recognises ledgers on disk from their header alone. These functions read regular files only,
/// never a pipe, and do not throw for a file that is missing or unreadable.
///
///     const std::string path = "run.jsonl";
///     if (bsp::holds_ledger(path)) std::cout << bsp::ledger_header(path) << '\n';
///     if (bsp::holds_other_than_ledger(path)) std::cerr << "will not replace " << path << '\n';

namespace bsp {

/// Returns the unparsed JSON header of the ledger at `path`, which may be recorded or written by
/// hand. Returns an empty string if the file is not a ledger.
[[nodiscard]] std::string ledger_header(const std::string& path);

/// Whether `path` is a regular file that starts with a ledger's header. The rest is not checked.
[[nodiscard]] inline bool holds_ledger(const std::string& path) {
  return !ledger_header(path).empty();
}

/// Whether `path` is a non-empty regular file that is not a ledger, and so must not be replaced by
/// one.
[[nodiscard]] bool holds_other_than_ledger(const std::string& path);

/// Returns where a run that fails leaves its ledger if `path` already holds a complete one:
/// `run.partial` for `run.jsonl`.
[[nodiscard]] std::string partial_ledger_path(const std::string& path);

}  // namespace bsp
