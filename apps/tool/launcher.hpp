#pragma once

#include <string_view>

// What srun, mpirun and their like leave in the environment.

namespace apps::tool {

/// Whether it tells a process that it is one task of a parallel job.
[[nodiscard]] bool is_launcher_variable(std::string_view name);

/// Whether a launcher has started several tasks. A shell under `srun --pty` says so too, though
/// only one of them runs the user's commands.
[[nodiscard]] bool may_be_one_of_several_tasks();

}  // namespace apps::tool
