#include "core/launcher.hpp"

#include <cstdlib>
#include <fstream>
#include <string>

#include <unistd.h>

namespace bsp::detail {
namespace {

std::optional<LaunchedJob> launch_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return std::nullopt;
  return LaunchedJob{static_cast<int>(std::strtol(value, nullptr, 10)), variable};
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
  if (const auto launch = launch_in("OMPI_COMM_WORLD_SIZE")) return launch;
  // Slurm also sets PMI_SIZE, but only MPICH's mpiexec sets MPI_LOCALNRANKS.
  const bool is_from_mpiexec = std::getenv("MPI_LOCALNRANKS") != nullptr;
  if (!is_from_mpiexec && is_in_interactive_step()) return std::nullopt;
  if (const auto launch = launch_in("PMI_SIZE")) return launch;
  return launch_in("SLURM_STEP_NUM_TASKS");
}

}  // namespace bsp::detail
