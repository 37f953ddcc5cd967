#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming): the library's own name
class App;
}

namespace apps {

struct ArgumentDefinition;
struct CommandDefinition;

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_wrong_usage = 2;

/// An invalid combination of arguments. It ends the program with `exit_wrong_usage`.
class WrongUsage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrapper of the part of CLI11 that the programs use, so that only one source file includes that
/// slow-to-compile header. A name without dashes is a positional argument. A variable's initial
/// value is the option's default.
///
/// The names of a text or a choice end with a placeholder, as in "-o,--output FILE". It also tells
/// the shells what to complete: FILE, FOLDER, MACHINE or CARD; and PROGRAM, if that is positional.
/// The rest of a command's man page is in a file NAME.1.md; see manual/README.md.
class CommandLine {
 public:
  enum class Need : std::uint8_t { optional, required };

  CommandLine(const std::string& name, const std::string& summary);

  [[nodiscard]] CommandLine subcommand(const std::string& name, const std::string& summary);
  [[nodiscard]] bool was_chosen() const;
  [[nodiscard]] std::string name() const;

  /// Adds an example to --help and to the man page. `purpose` is a phrase with no full stop.
  void example(const std::string& purpose, const std::string& command);

  void flag(const std::string& names, bool& value, const std::string& help);
  void text(const std::string& names, std::string& value, const std::string& help,
            Need need = Need::optional);
  /// An option that may be repeated, or all remaining positional arguments.
  void texts(const std::string& names, std::vector<std::string>& values, const std::string& help,
             Need need = Need::optional);
  void choice(const std::string& names, std::string& value, const std::vector<std::string>& choices,
              const std::string& help, Need need = Need::optional);
  /// A finite number above zero.
  void positive(const std::string& names, double& value, const std::string& help);
  /// A finite number from zero on.
  void not_negative(const std::string& names, double& value, const std::string& help);
  /// A time above zero: 8, 500ms, 2min.
  void seconds(const std::string& names, double& value, const std::string& help);
  /// Bytes a second, above zero: 10GB/s, 100Gbit/s.
  void bandwidth(const std::string& names, double& value, const std::string& help);
  /// A size: 1e6, 32MB, 32MiB. A negative default means unset.
  void bytes(const std::string& names, double& value, const std::string& help);
  /// A whole number from `least` on: 5000, 1e6, 32M. A negative default means unset.
  void whole(const std::string& names, std::int64_t& value, std::int64_t least,
             const std::string& help);

  /// If the only argument is --print-definition, prints the commands and their options as JSON, and
  /// returns true. The build makes the man pages of that, so call it before MPI starts.
  [[nodiscard]] bool print_definition_if_asked(int argc, char** argv) const;

  /// Returns an exit status if the program should end, as after --help. Prints only if `prints` is
  /// set.
  [[nodiscard]] std::optional<int> parse(int argc, char** argv, bool prints);

 private:
  CommandLine(std::shared_ptr<CLI::App> app, std::shared_ptr<CommandDefinition> definition);

  /// Adds an argument to the definition, before --help and --version.
  ArgumentDefinition& define(const std::string& names, const std::string& help,
                             Need need = Need::optional);
  /// Adds an option whose text `convert` turns into `value`.
  void quantity(const std::string& names, const std::string& placeholder, double& value,
                const std::string& help, double (*convert)(const std::string&));

  std::shared_ptr<CLI::App> app_;
  std::shared_ptr<CommandDefinition> definition_;
};

}  // namespace apps
