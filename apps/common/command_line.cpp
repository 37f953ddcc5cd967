#include "common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>
#include <bsp/core/version.hpp>

namespace apps {
namespace {

/// Adds an option whose text `parse` turns into `value`.
template <class Parse>
CLI::Option* add_quantity(CLI::App& app, const std::string& names, double& value,
                          const std::string& help, Parse parse) {
  const auto take = [&value, names, parse](const std::string& text) {
    try {
      value = parse(text);
    } catch (const bsp::UsageError& error) {
      throw CLI::ValidationError(names, error.what());
    }
  };
  return app.add_option_function<std::string>(names, take, help)
      ->default_str(value < 0 ? "" : fmt::format("{}", value));
}

double above_zero(double value, const std::string& text) {
  if (value <= 0) throw bsp::UsageError(bsp::excerpt(text) + " is not a number above 0");
  return value;
}

}  // namespace

CommandLine::CommandLine(const std::string& name, const std::string& description)
    : app_(std::make_shared<CLI::App>(description, name)) {
  app_->set_version_flag("--version", [name] {
    return fmt::format("{} {}\nMPI: {}\nFeatures: {}", name, bsp::version(), bsp::mpi_library(),
                       bsp::features());
  });
}

CommandLine CommandLine::subcommand(const std::string& name, const std::string& description) {
  app_->require_subcommand(0, 1);
  return CommandLine({app_, app_->add_subcommand(name, description)});
}

bool CommandLine::was_chosen() const {
  return app_->parsed();
}

std::string CommandLine::name() const {
  return app_->get_name();
}

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help);
}

void CommandLine::text(const std::string& names, std::string& value, const std::string& help,
                       Need need) {
  app_->add_option(names, value, help)->required(need == Need::required);
}

void CommandLine::texts(const std::string& names, std::vector<std::string>& values,
                        const std::string& help, Need need) {
  app_->add_option(names, values, help)
      ->allow_extra_args(!names.starts_with('-'))
      ->required(need == Need::required);
}

void CommandLine::choice(const std::string& names, std::string& value,
                         const std::vector<std::string>& choices, const std::string& help,
                         Need need) {
  app_->add_option(names, value, help)
      ->check(CLI::IsMember(choices))
      ->capture_default_str()
      ->required(need == Need::required);
}

void CommandLine::positive(const std::string& names, double& value, const std::string& help) {
  add_quantity(*app_, names, value, help, [](const std::string& text) {
    return above_zero(bsp::to_number(text).value_or(0), text);
  })->type_name("NUMBER");
}

void CommandLine::not_negative(const std::string& names, double& value, const std::string& help) {
  add_quantity(*app_, names, value, help, [](const std::string& text) {
    const double number = bsp::to_number(text).value_or(-1);
    if (number < 0) throw bsp::UsageError(bsp::excerpt(text) + " is not a number from 0 on");
    // Without the sign of -0.
    return number + 0.0;
  })->type_name("NUMBER");
}

void CommandLine::seconds(const std::string& names, double& value, const std::string& help) {
  add_quantity(*app_, names, value, help, [](const std::string& text) {
    return above_zero(bsp::parse_seconds(text), text);
  })->type_name("TIME");
}

void CommandLine::bandwidth(const std::string& names, double& value, const std::string& help) {
  add_quantity(*app_, names, value, help, [](const std::string& text) {
    return above_zero(bsp::parse_bandwidth(text), text);
  })->type_name("RATE");
}

void CommandLine::bytes(const std::string& names, double& value, const std::string& help) {
  add_quantity(*app_, names, value, help, bsp::parse_bytes)->type_name("SIZE");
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
  app_->add_option_function<std::string>(names, take, help)
      ->type_name("N")
      ->default_str(value < 0 ? "" : std::to_string(value));
}

std::optional<int> CommandLine::parse(int argc, char** argv, bool prints) {
  try {
    app_->parse(argc, argv);
    if (app_->get_require_subcommand_max() == 0 || !app_->get_subcommands().empty())
      return std::nullopt;
    if (prints) fmt::print(stderr, "{}", app_->help());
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
