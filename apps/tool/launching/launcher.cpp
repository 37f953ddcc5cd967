#include "tool/launching/launcher.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace apps::tool {

bool is_launcher_variable(std::string_view name) {
  constexpr std::array beginnings{
      "OMPI_COMM_WORLD_", "OMPI_MCA_ess", "MV2_COMM_WORLD_", "PMI_",         "PMIX_",       "PALS_",
      "SLURM_STEP",       "SLURM_PROCID", "SLURM_LOCALID",   "SLURM_NTASKS", "SLURM_NPROCS"};
  return std::ranges::any_of(beginnings,
                             [&](const char* start) { return name.starts_with(start); });
}

bool is_launcher(const std::string& program) {
  const std::string name = program.substr(program.rfind('/') + 1);
  return name.starts_with("mpirun") || name.starts_with("mpiexec") || name == "srun" ||
         name == "bsprun";
}

bool may_be_one_of_several_tasks() {
  constexpr std::array sizes{"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",
                             "SLURM_STEP_NUM_TASKS"};
  return std::ranges::any_of(sizes, [](const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr && std::strtol(value, nullptr, 10) > 1;
  });
}

}  // namespace apps::tool
