#include "common/command_line.hpp"

#include <algorithm>
#include <string_view>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/core/version.hpp>

#include "common/definition.hpp"

namespace apps {
namespace {

std::string without_placeholder(const std::string& names) {
  return names.substr(0, names.find(' '));
}

double above_zero(double value, const std::string& text) {
  if (value <= 0) throw bsp::UsageError(bsp::excerpt(text) + " is not a number above 0");
  return value;
}

/// The help of the innermost subcommand that was named.
std::string help_of_chosen(const CLI::App& app, const CommandDefinition& definition) {
  for (const CommandDefinition& subcommand : definition.subcommands) {
    const CLI::App& inner = *app.get_subcommand(subcommand.last_word());
    if (inner.parsed()) return help_of_chosen(inner, subcommand);
  }
  return definition.help();
}

}  // namespace

CommandLine::CommandLine(std::shared_ptr<CLI::App> app,
                         std::shared_ptr<CommandDefinition> definition)
    : app_(std::move(app)), definition_(std::move(definition)) {
  definition_->arguments.push_back({{"-h", "--help"}, "", "Print a summary of the options"});
}

CommandLine::CommandLine(const std::string& name, const std::string& summary)
    : CommandLine(std::make_shared<CLI::App>(summary, name),
                  std::make_shared<CommandDefinition>(CommandDefinition{name, summary})) {
  app_->set_version_flag("--version", [name] {
    return fmt::format("{} {}\nMPI: {}\nFeatures: {}", name, bsp::version(), bsp::mpi_library(),
                       bsp::features());
  });
  definition_->arguments.push_back(
      {{"--version"}, "", "Print the version, the MPI library and the optional features"});
}

CommandLine CommandLine::subcommand(const std::string& name, const std::string& summary) {
  app_->require_subcommand(0, 1);
  definition_->subcommands.push_back({definition_->name + " " + name, summary});
  return {std::shared_ptr<CLI::App>(app_, app_->add_subcommand(name, summary)),
          std::shared_ptr<CommandDefinition>(definition_, &definition_->subcommands.back())};
}

bool CommandLine::was_chosen() const {
  return app_->parsed();
}

std::string CommandLine::name() const {
  return app_->get_name();
}

void CommandLine::example(const std::string& purpose, const std::string& command) {
  definition_->examples.push_back({purpose, command});
}

ArgumentDefinition& CommandLine::define(const std::string& names, const std::string& help,
                                        Need need) {
  ArgumentDefinition argument{{}, names.substr(names.find(' ') + 1), help};
  argument.is_required = need == Need::required;
  if (names.starts_with('-')) {
    std::string list = without_placeholder(names);
    if (list == names) argument.placeholder.clear();
    std::ranges::replace(list, ',', ' ');
    argument.names = wrap_words(list, 0);
  }
  std::vector<ArgumentDefinition>& arguments = definition_->arguments;
  const auto place = std::ranges::find_if(arguments, [](const ArgumentDefinition& other) {
    return !other.is_positional() && other.names.back() == "--help";
  });
  return *arguments.insert(place, std::move(argument));
}

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
  define(names, help);
  app_->add_flag(names, value);
}

void CommandLine::text(const std::string& names, std::string& value, const std::string& help,
                       Need need) {
  define(names, help, need).default_value = value;
  app_->add_option(without_placeholder(names), value)->required(need == Need::required);
}

void CommandLine::texts(const std::string& names, std::vector<std::string>& values,
                        const std::string& help, Need need) {
  define(names, help, need).repeats = true;
  app_->add_option(without_placeholder(names), values)
      ->allow_extra_args(!names.starts_with('-'))
      ->required(need == Need::required);
}

void CommandLine::choice(const std::string& names, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help,
                         Need need) {
  ArgumentDefinition& argument = define(names, help, need);
  argument.choices = choices;
  argument.default_value = value;
  app_->add_option(without_placeholder(names), value)
      ->check(CLI::IsMember(choices))
      ->required(need == Need::required);
}

void CommandLine::quantity(const std::string& names, const std::string& placeholder, double& value,
                           const std::string& help, double (*convert)(const std::string&)) {
  define(names + " " + placeholder, help).default_value = value < 0 ? "" : fmt::format("{}", value);
  app_->add_option_function<std::string>(names, [&value, names, convert](const std::string& text) {
    try {
      value = convert(text);
    } catch (const bsp::UsageError& error) {
      throw CLI::ValidationError(names, error.what());
    }
  });
}

void CommandLine::positive(const std::string& names, double& value, const std::string& help) {
  quantity(names, "NUMBER", value, help, [](const std::string& text) {
    return above_zero(bsp::to_number(text).value_or(0), text);
  });
}

void CommandLine::not_negative(const std::string& names, double& value, const std::string& help) {
  quantity(names, "NUMBER", value, help, [](const std::string& text) {
    const double number = bsp::to_number(text).value_or(-1);
    if (number < 0) throw bsp::UsageError(bsp::excerpt(text) + " is not a number from 0 on");
    // Without the sign of -0.
    return number + 0.0;
  });
}

void CommandLine::seconds(const std::string& names, double& value, const std::string& help) {
  quantity(names, "TIME", value, help,
           [](const std::string& text) { return above_zero(bsp::parse_seconds(text), text); });
}

void CommandLine::bandwidth(const std::string& names, double& value, const std::string& help) {
  quantity(names, "RATE", value, help,
           [](const std::string& text) { return above_zero(bsp::parse_bandwidth(text), text); });
}

void CommandLine::bytes(const std::string& names, double& value, const std::string& help) {
  quantity(names, "SIZE", value, help,
           [](const std::string& text) { return bsp::parse_bytes(text); });
}

void CommandLine::whole(const std::string& names, std::int64_t& value, std::int64_t least,
                        const std::string& help) {
  const auto take = [&value, names, least](const std::string& text) {
    value = bsp::to_whole_number(text).value_or(least - 1);
    if (value < least) {
      throw CLI::ValidationError(
          names,
          fmt::format("{} is not a whole number of at least {}, written like 5000, 1e6 or 32M",
                      bsp::excerpt(text), least));
    }
  };
  define(names + " N", help).default_value = value < 0 ? "" : std::to_string(value);
  app_->add_option_function<std::string>(names, take);
}

bool CommandLine::print_definition_if_asked(int argc, char** argv) const {
  if (argc != 2 || std::string_view(argv[1]) != "--print-definition") return false;
  fmt::print("{}", definition_->to_json());
  return true;
}

std::optional<int> CommandLine::parse(int argc, char** argv, bool prints) {
  try {
    app_->parse(argc, argv);
    if (app_->get_require_subcommand_max() == 0 || !app_->get_subcommands().empty())
      return std::nullopt;
    if (prints) fmt::print(stderr, "{}", definition_->help());
  } catch (const CLI::CallForHelp&) {
    if (prints) fmt::print("{}", help_of_chosen(*app_, *definition_));
    return exit_done;
  } catch (const CLI::Success& request) {
    if (prints) app_->exit(request);
    return exit_done;
  } catch (const CLI::ParseError& error) {
    if (prints)
      fmt::print(stderr, "{}: {}\nRun with --help for the options.\n", name(), error.what());
  }
  return exit_wrong_usage;
}

}  // namespace apps
