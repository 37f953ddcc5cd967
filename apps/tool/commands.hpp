#pragma once

#include <functional>

#include <bsp/core/error.hpp>

#include "common/command_line.hpp"

// The subcommands of the bsp tool.

namespace apps::tool {

/// Runs a command once its arguments are parsed, and returns the exit status.
/// It may throw WrongUsage or bsp::Error.
using Action = std::function<int()>;

/// Wraps an action so that a bsp::UsageError becomes WrongUsage, for commands whose arguments go
/// straight to the library.
[[nodiscard]] inline Action blaming_usage(Action action) {
  return [action = std::move(action)] {
    try {
      return action();
    } catch (const bsp::UsageError& error) {
      throw WrongUsage(error.what());
    }
  };
}

// Each declares its command's options, and returns the action that runs the command.
[[nodiscard]] Action define_probe(CommandLine& command);
[[nodiscard]] Action define_show(CommandLine& command);
[[nodiscard]] Action define_predict(CommandLine& command);
[[nodiscard]] Action define_record(CommandLine& command);
[[nodiscard]] Action define_rehearse(CommandLine& command);
[[nodiscard]] Action define_fit(CommandLine& command);
[[nodiscard]] Action define_report(CommandLine& command);
[[nodiscard]] Action define_diff(CommandLine& command);
[[nodiscard]] Action define_export(CommandLine& command);
[[nodiscard]] Action define_machines(CommandLine& command);
[[nodiscard]] Action define_gpu(CommandLine& command);

}  // namespace apps::tool
