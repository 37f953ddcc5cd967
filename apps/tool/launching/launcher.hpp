#pragma once

#include <string>
#include <string_view>

// Recognises the environment variables that launchers such as srun and mpirun set.

namespace apps::tool {

/// Whether the variable tells a process that it is one task of a parallel job.
[[nodiscard]] bool is_launcher_variable(std::string_view name);

/// Whether the environment says that a launcher has started several tasks. It also says so in a
/// shell under `srun --pty`, where only one task runs the user's commands.
[[nodiscard]] bool may_be_one_of_several_tasks();

/// Whether a command that starts with this word starts several ranks by itself.
[[nodiscard]] bool is_launcher(const std::string& program);

}  // namespace apps::tool
