#pragma once

#include <functional>

#include "common/command_line.hpp"

namespace apps::tool {

/// Runs a command once its arguments are parsed, and returns the exit status.
/// It may throw WrongUsage or bsp::Error.
using Action = std::function<int()>;

// Each declares its command's options.
[[nodiscard]] Action define_probe(CommandLine& command);
[[nodiscard]] Action define_show(CommandLine& command);
[[nodiscard]] Action define_predict(CommandLine& command);
[[nodiscard]] Action define_rehearse(CommandLine& command);
[[nodiscard]] Action define_fit(CommandLine& command);
[[nodiscard]] Action define_machines(CommandLine& command);

}  // namespace apps::tool
