#pragma once

#include <string>
#include <vector>

#include "tool/target.hpp"

// The files that a command is given.

namespace apps::tool {

/// Sorted, and each once. A folder stands for the ledgers in it. Throws bsp::FileError if it has
/// none.
[[nodiscard]] std::vector<std::string> expand_folders(const std::vector<std::string>& given);

/// The `paths`, and the files that `target` names.
[[nodiscard]] std::vector<std::string> inputs_of(std::vector<std::string> paths,
                                                 const Target& target);

/// Warns of each ledger that was kept because a later run to the same name did not end well.
void warn_of_later_runs(const std::vector<std::string>& ledger_paths);

}  // namespace apps::tool
