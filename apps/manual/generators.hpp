#pragma once

#include <string>
#include <vector>

#include "common/definition.hpp"
#include "manual/document.hpp"

// The steps from a command's definition to its man page and its completion.

namespace apps::manual {

/// Reads a script's --help, which must be laid out as CommandDefinition::help does, with each
/// option on one line.
[[nodiscard]] CommandDefinition definition_from_help(const std::string& help);

/// Joins a command's definition and its text. Throws std::runtime_error if the text explains an
/// option that the command lacks.
[[nodiscard]] Page compose_page(const CommandDefinition& command, std::vector<Section> text);

[[nodiscard]] std::string roff_of(const Page& page, const std::string& date);
[[nodiscard]] std::string markdown_of(const Page& page);

[[nodiscard]] std::string bash_completion_of(const CommandDefinition& program);
[[nodiscard]] std::string zsh_completion_of(const CommandDefinition& program);

}  // namespace apps::manual
