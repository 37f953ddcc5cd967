#pragma once

#include <map>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

// Which command a rehearsed ledger came from. A folder may be reused for another, and the program's
// name alone does not tell two builds, or two sets of arguments, apart.

namespace apps::tool {

struct Provenance {
  /// The command as the user gave it, with placeholders such as {p}.
  std::vector<std::string> pattern;
  /// The command as it was run.
  std::vector<std::string> command;
  /// The result of `executable_checksum`.
  std::string executable;
  /// The values of --set, and the arguments of --input.
  std::map<std::string, double> settings{};
  std::vector<std::string> inputs{};

  void add_to(nlohmann::ordered_json& header) const;
};

/// A checksum of the file that the first word names, and of any ELF binaries among the other words,
/// since the first may be a wrapper such as env or numactl.
[[nodiscard]] std::string executable_checksum(const std::vector<std::string>& command);

[[nodiscard]] std::string text_checksum(const std::string& text);

/// Throws bsp::FileError if two ledgers in one folder were rehearsed with different executables, or
/// with arguments that differ in more than the size of the problem.
void require_one_command(const std::vector<std::string>& ledger_paths);

}  // namespace apps::tool
