#include "core/launcher.hpp"

#include <cstdlib>
#include <fstream>
#include <string>

#include <unistd.h>

namespace bsp::detail {
namespace {

std::optional<int> launcher_number(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return std::nullopt;
  return static_cast<int>(std::strtol(value, nullptr, 10));
}

std::optional<LaunchedJob> launch_in(const char* variable, const char* local_rank_variable) {
  const std::optional<int> task_count = launcher_number(variable);
  if (!task_count) return std::nullopt;
  return LaunchedJob{*task_count, variable, launcher_number(local_rank_variable)};
}

/// Whether this process was started from the shell of `srun --pty`. That shell is task 0 of a job
/// step, and passes the step's variables to every command. The tasks of a nested srun inherit them
/// too, but their parent is slurmstepd.
bool is_in_interactive_step() {
  std::string parent;
  std::ifstream("/proc/" + std::to_string(getppid()) + "/comm") >> parent;
  return std::getenv("SLURM_PTY_PORT") != nullptr && parent != "slurmstepd";
}

}  // namespace

std::optional<LaunchedJob> find_launch() {
  if (const auto launch = launch_in("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"))
    return launch;
  // Slurm also sets PMI_SIZE, but only MPICH's mpiexec sets MPI_LOCALNRANKS.
  const bool is_from_mpiexec = std::getenv("MPI_LOCALNRANKS") != nullptr;
  if (!is_from_mpiexec && is_in_interactive_step()) return std::nullopt;
  const char* local_rank = is_from_mpiexec ? "MPI_LOCALRANKID" : "SLURM_LOCALID";
  if (const auto launch = launch_in("PMI_SIZE", local_rank)) return launch;
  return launch_in("SLURM_STEP_NUM_TASKS", local_rank);
}

}  // namespace bsp::detail
