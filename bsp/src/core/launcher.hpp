#pragma once

#include <optional>

namespace bsp::detail {

/// What mpirun or srun has told this process about its job.
struct LaunchedJob {
  int task_count;
  /// The environment variable from which `task_count` was read.
  const char* variable;
  /// This task's index among those of its node, if the launcher says.
  std::optional<int> rank_in_node;
};

/// Empty if no launcher started this process, as for a command typed into `srun --pty`'s shell.
/// Call it before MPI_Init, which may set the same variables.
[[nodiscard]] std::optional<LaunchedJob> find_launch();

}  // namespace bsp::detail
