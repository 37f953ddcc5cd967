#include <string_view>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "manual/completion.hpp"
#include "manual/generators.hpp"

namespace apps::manual {
namespace {

/// Escapes what would end a part of a specification for _arguments.
std::string zsh_escaped(const std::string& text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\[]:$`").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

/// As ":FILE:_files".
std::string zsh_value(const ArgumentDefinition& argument) {
  using enum Candidates::Paths;
  const auto [words, paths] = Candidates::of(argument);
  std::string action = paths == folders ? "_files -/" : paths == files ? "_files" : " ";
  if (!words.empty()) {
    action = paths == files ? fmt::format("{{compadd -- {}; _files}}", fmt::join(words, " "))
                            : fmt::format("({})", fmt::join(words, " "));
  }
  return fmt::format(":{}:{}", zsh_escaped(argument.placeholder), action);
}

std::vector<std::string> zsh_specifications(const CommandDefinition& command) {
  std::vector<std::string> specifications;
  for (const ArgumentDefinition& argument : command.arguments) {
    const std::string repeats = argument.repeats ? "*" : "";
    if (argument.is_positional() && !argument.is_command())
      specifications.push_back(shell_quoted(repeats + zsh_value(argument)));
    const bool is_flag = argument.placeholder.empty();
    for (const std::string& name : argument.names) {
      specifications.push_back(shell_quoted(
          fmt::format("{}{}{}[{}]{}", repeats, name, !is_flag && name.starts_with("--") ? "=" : "",
                      zsh_escaped(argument.help), is_flag ? "" : zsh_value(argument))));
    }
  }
  return specifications;
}

/// Hands the words after `--` to the completion of the program that they name.
constexpr const char* zsh_after_dashes = R"zsh(  local dashes=${words[(i)--]}
  if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi
)zsh";

constexpr const char* zsh_subcommands = R"zsh(  if ((CURRENT == 2)); then
    local -a subcommands=(
      {list}
    )
    [[ $PREFIX == -* ]] || _describe subcommand subcommands
  elif [[ $words[2] == ({names}) ]]; then
    shift words
    ((CURRENT--))
    _{page}-$words[1]
    return
  fi
)zsh";

/// A function for the command, and one for each of its subcommands.
std::string zsh_functions(const CommandDefinition& command) {
  std::string functions;
  std::vector<std::string> names;
  std::vector<std::string> described;
  for (const CommandDefinition& subcommand : command.subcommands) {
    functions += zsh_functions(subcommand);
    names.push_back(subcommand.last_word());
    described.push_back(shell_quoted(subcommand.last_word() + ":" + subcommand.summary));
  }
  std::string body = "  local matches=$compstate[nmatches]\n";
  if (!names.empty()) {
    body += fmt::format(fmt::runtime(zsh_subcommands),
                        fmt::arg("list", fmt::format("{}", fmt::join(described, "\n      "))),
                        fmt::arg("names", fmt::format("{}", fmt::join(names, "|"))),
                        fmt::arg("page", command.page_name()));
  }
  for (const ArgumentDefinition& argument : command.arguments) {
    if (argument.is_command()) body += zsh_after_dashes;
  }
  return functions +
         fmt::format(
             "_{}() {{\n{}  _arguments \\\n    {}\n  ((compstate[nmatches] > matches))\n}}\n\n",
             command.page_name(), body, fmt::join(zsh_specifications(command), " \\\n    "));
}

}  // namespace

std::string zsh_completion_of(const CommandDefinition& program) {
  return fmt::format(
      "#compdef {0}\n# Completion of {0} for zsh, generated from its definitions.\n\n{1}_{0} "
      "\"$@\"\n",
      program.name, zsh_functions(program));
}

}  // namespace apps::manual
