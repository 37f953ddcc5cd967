#pragma once

#include <list>
#include <string>
#include <vector>

// What a CommandLine knows of a command. Its --help, man page and shell completion are made of
// this.

namespace apps {

/// An option, or a positional argument.
struct ArgumentDefinition {
  /// As -o and --output. Empty for a positional argument.
  std::vector<std::string> names;
  /// What stands for the value, as FILE. Empty for a flag.
  std::string placeholder;
  std::string help;
  std::string default_value = {};
  std::vector<std::string> choices = {};
  bool is_required = false;
  bool repeats = false;

  [[nodiscard]] bool is_positional() const { return names.empty(); }
  /// Whether this is another program's command line, which follows `--`.
  [[nodiscard]] bool is_command() const { return is_positional() && placeholder == "PROGRAM"; }
  /// As "-o, --output FILE".
  [[nodiscard]] std::string signature() const;
  /// The help, with the choices and the default.
  [[nodiscard]] std::string explanation() const;
};

struct ExampleDefinition {
  std::string purpose;
  std::string command;
};

struct CommandDefinition {
  /// As it is typed: "bsp machines import".
  std::string name;
  /// One line, with no full stop.
  std::string summary;
  std::vector<ArgumentDefinition> arguments = {};
  std::vector<ExampleDefinition> examples = {};
  /// A list, since a CommandLine points at its element while others are added.
  std::list<CommandDefinition> subcommands = {};
  /// If empty, `usage` follows from the arguments.
  std::string written_usage = {};

  /// As "import".
  [[nodiscard]] std::string last_word() const;
  /// As "bsp-machines-import".
  [[nodiscard]] std::string page_name() const;
  [[nodiscard]] std::string usage() const;
  [[nodiscard]] std::string help() const;

  [[nodiscard]] std::string to_json() const;
  [[nodiscard]] static CommandDefinition from_json(const std::string& text);
};

/// Splits `text` into lines of at most `width` columns, unless a word is longer.
[[nodiscard]] std::vector<std::string> wrap_words(const std::string& text, std::size_t width);

}  // namespace apps
