#pragma once

#include <string>
#include <vector>

#include <bsp/cost/model.hpp>

#include "tool/target.hpp"

// Finds and checks the input files of a command.

namespace apps::tool {

/// Replaces each folder by the .jsonl files in it, then sorts the paths and removes duplicates.
/// Throws bsp::FileError for a folder with no such file.
[[nodiscard]] std::vector<std::string> expand_folders(const std::vector<std::string>& given);

/// All files that a command reads: `paths`, and the machine and GPU files that `target` names.
[[nodiscard]] std::vector<std::string> inputs_of(std::vector<std::string> paths,
                                                 const Target& target);

/// Warns of each ledger that is out of date because a later run to the same path failed or is still
/// going.
void warn_of_later_runs(const std::vector<std::string>& ledger_paths);

/// Fits a model, after checking that the ledgers are current and of one command.
[[nodiscard]] bsp::Model fit_ledgers(const std::vector<std::string>& ledger_paths);

}  // namespace apps::tool
