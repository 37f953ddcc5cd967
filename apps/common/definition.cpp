#include "common/definition.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace apps {
namespace {

/// A term and its meaning, in two columns.
std::string help_row(const std::string& term, const std::string& meaning) {
  constexpr std::size_t term_width = 26;
  constexpr std::size_t meaning_width = 70;
  const std::string next_line = "\n" + std::string(term_width + 4, ' ');
  return fmt::format("  {:{}}{}{}\n", term, term_width, term.size() > term_width ? next_line : "  ",
                     fmt::join(wrap_words(meaning, meaning_width), next_line));
}

std::string help_section(const std::string& heading, const std::string& rows) {
  return rows.empty() ? "" : fmt::format("\n{}:\n{}", heading, rows);
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArgumentDefinition, names, placeholder, help, default_value,
                                   choices, is_required, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExampleDefinition, purpose, command)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommandDefinition, name, summary, arguments, examples,
                                   subcommands)

std::string ArgumentDefinition::signature() const {
  if (is_positional()) return placeholder + (repeats ? "..." : "");
  return fmt::format("{}{}{}", fmt::join(names, ", "), placeholder.empty() ? "" : " ", placeholder);
}

std::string ArgumentDefinition::explanation() const {
  std::string text = help;
  if (!choices.empty()) text += fmt::format(". One of: {}", fmt::join(choices, ", "));
  if (!default_value.empty()) text += fmt::format(" (default: {})", default_value);
  return text;
}

std::string CommandDefinition::last_word() const {
  return name.substr(name.rfind(' ') + 1);
}

std::string CommandDefinition::page_name() const {
  std::string page = name;
  std::ranges::replace(page, ' ', '-');
  return page;
}

std::string CommandDefinition::usage() const {
  if (!written_usage.empty()) return written_usage;
  std::string options;
  std::string positionals;
  for (const ArgumentDefinition& argument : arguments) {
    if (argument.is_positional()) {
      const std::string words =
          argument.is_command() ? "-- PROGRAM [ARGUMENT]..." : argument.signature();
      positionals += argument.is_required ? " " + words : " [" + words + "]";
    } else if (argument.is_required) {
      options += fmt::format(" {} {}", argument.names[0], argument.placeholder);
    }
  }
  return fmt::format("{} [OPTIONS]{}{}{}", name, options, positionals,
                     subcommands.empty() ? "" : " [SUBCOMMAND]");
}

std::string CommandDefinition::help() const {
  std::string commands;
  for (const CommandDefinition& subcommand : subcommands)
    commands += help_row(subcommand.last_word(), subcommand.summary);
  std::string positionals;
  std::string options;
  for (const ArgumentDefinition& argument : arguments) {
    (argument.is_positional() ? positionals : options) +=
        help_row(argument.signature(), argument.explanation());
  }
  std::string shown;
  for (const auto& [purpose, command] : examples)
    shown += fmt::format("  # {}\n  {}\n", purpose, command);
  return fmt::format("{}.\n\nUsage: {}\n{}{}{}{}\nFor details: man {}\n", summary, usage(),
                     help_section("Subcommands", commands), help_section("Arguments", positionals),
                     help_section("Options", options), help_section("Examples", shown),
                     page_name());
}

std::string CommandDefinition::to_json() const {
  return nlohmann::json(*this).dump(2) + "\n";
}

CommandDefinition CommandDefinition::from_json(const std::string& text) {
  return nlohmann::json::parse(text).get<CommandDefinition>();
}

std::vector<std::string> wrap_words(const std::string& text, std::size_t width) {
  std::vector<std::string> lines;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (lines.empty() || lines.back().size() + 1 + word.size() > width) {
      lines.push_back(word);
    } else {
      lines.back() += " " + word;
    }
  }
  return lines;
}

}  // namespace apps
