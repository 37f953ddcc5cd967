#pragma once

#include <string>
#include <vector>

// The files that a command is given.

namespace apps::tool {

/// Sorted, and each once. A folder stands for the ledgers in it. Throws bsp::FileError if it has
/// none.
[[nodiscard]] std::vector<std::string> expand_folders(const std::vector<std::string>& given);

/// Throws WrongUsage if `output` is one of the inputs, or any other ledger.
void refuse_to_replace(const std::vector<std::string>& inputs, const std::string& output);

}  // namespace apps::tool
