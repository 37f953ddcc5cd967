#include <fmt/format.h>
#include <fmt/ranges.h>

#include "manual/completion.hpp"
#include "manual/generators.hpp"

namespace apps::manual {
namespace {

/// It needs no package bash-completion, but uses that for the command after `--` if it is loaded.
constexpr const char* bash_script = R"bash(# shellcheck shell=bash
# Completion of {program} for bash, generated from its definitions.

# Sets `words`, and `paths` to an action of compgen. Fails if the key is unknown.
_{program}_lookup() {{
  words='' paths=''
  case $1 in
{cases}    *) return 1 ;;
  esac
}}

_{program}() {{
  local command={program} current=$2 key='' position=0 words paths word i
  for ((i = 1; i < COMP_CWORD; i++)); do
    word=${{COMP_WORDS[i]}}
    if [[ $word == = ]]; then
      # Bash splits --option=value and n=1e6 into three words.
      key=${{key:-none}}
    elif [[ -n $key ]]; then
      key=''
    elif [[ $word == -- ]] && _{program}_lookup "$command:--"; then
      if declare -F _command_offset >/dev/null; then
        _command_offset $((i + 1))
        return
      fi
      key="$command:--"
      ((i + 1 == COMP_CWORD)) || key=files
      break
    elif [[ $word == -* ]]; then
      _{program}_lookup "$command:$word" && key="$command:$word"
    elif _{program}_lookup "$command $word:options"; then
      command+=" $word"
    else
      position=$((position + 1))
    fi
  done
  if [[ -z $key ]]; then
    key="$command:$position"
    if [[ $current == -* ]] || ! _{program}_lookup "$key"; then key="$command:options"; fi
  fi

  _{program}_lookup "$key"
  mapfile -t COMPREPLY < <(
    compgen -W "$words" -- "$current"
    [[ -z $paths ]] || compgen -A "$paths" -- "$current"
  )
  [[ -z $paths ]] || compopt -o filenames
}}

complete -F _{program} {program}
)bash";

/// `pattern` is in the shell's syntax.
std::string bash_case(const std::string& pattern, const Candidates& candidates) {
  using enum Candidates::Paths;
  const char* const paths = candidates.paths == files ? " paths=file" : " paths=directory";
  return fmt::format("    {}) words={}{} ;;\n", pattern,
                     shell_quoted(fmt::format("{}", fmt::join(candidates.words, " "))),
                     candidates.paths == none ? "" : paths);
}

/// A key is a command, a colon, and then an option that takes a value, the index of a positional
/// argument, "--" or "options".
std::string bash_cases(const CommandDefinition& command) {
  const auto key = [&](const std::string& part) { return shell_quoted(command.name + ":" + part); };
  std::string cases;
  Candidates options{{}, Candidates::Paths::none};
  Candidates subcommands = options;
  for (const CommandDefinition& subcommand : command.subcommands) {
    subcommands.words.push_back(subcommand.last_word());
    cases += bash_cases(subcommand);
  }
  int position = 0;
  for (const ArgumentDefinition& argument : command.arguments) {
    Candidates values = Candidates::of(argument);
    if (argument.is_command()) {
      cases += fmt::format("    {}) paths='command' ;;\n", key("--"));
    } else if (argument.is_positional()) {
      if (position == 0)
        values.words.insert(values.words.end(), subcommands.words.begin(), subcommands.words.end());
      cases +=
          bash_case(argument.repeats ? key("") + "[0-9]*" : key(std::to_string(position)), values);
      ++position;
    }
    for (const std::string& name : argument.names) {
      options.words.push_back(name);
      if (!argument.placeholder.empty()) cases += bash_case(key(name), values);
    }
  }
  if (position == 0 && !subcommands.words.empty()) cases += bash_case(key("0"), subcommands);
  return cases + bash_case(key("options"), options);
}

}  // namespace

std::string bash_completion_of(const CommandDefinition& program) {
  const std::string cases =
      bash_cases(program) + bash_case("files", {{}, Candidates::Paths::files});
  return fmt::format(fmt::runtime(bash_script), fmt::arg("program", program.name),
                     fmt::arg("cases", cases));
}

}  // namespace apps::manual
