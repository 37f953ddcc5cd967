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
class CommandLine {
 public:
  enum class Need : std::uint8_t { optional, required };

  CommandLine(const std::string& name, const std::string& description);

  [[nodiscard]] CommandLine subcommand(const std::string& name, const std::string& description);
  [[nodiscard]] bool was_chosen() const;
  [[nodiscard]] std::string name() const;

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

  /// Returns an exit status if the program should end, as after --help. Prints only if `prints` is
  /// set.
  [[nodiscard]] std::optional<int> parse(int argc, char** argv, bool prints);

 private:
  explicit CommandLine(std::shared_ptr<CLI::App> app) : app_(std::move(app)) {}

  std::shared_ptr<CLI::App> app_;
};

}  // namespace apps
