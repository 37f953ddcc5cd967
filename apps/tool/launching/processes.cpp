#include "tool/launching/processes.hpp"

#include <filesystem>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <bsp/report/table.hpp>
#include <bsp/runtime/rehearsal_limits.hpp>

#include "tool/launching/preloading.hpp"

namespace apps::tool {
namespace {

/// The launcher keeps pipes and a socket open for each rank.
constexpr rlim_t descriptors_a_rank = 5;

/// Each MPI passes over the others' variables, so the command needs no option that one may lack.
const std::map<std::string, std::string>& launcher_settings() {
  static const std::map<std::string, std::string> settings{
      // More ranks than cores, which the recorder binds itself.
      {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
      {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
      {"OMPI_MCA_hwloc_base_binding_policy", "none"},
      {"PRTE_MCA_hwloc_default_binding_policy", "none"},
      {"OMPI_MCA_mpi_yield_when_idle", "1"},
      // On this machine alone, also inside a batch job, and with no network to be set up.
      {"OMPI_MCA_ras", "^slurm,tm,lsf,gridengine"},
      {"PRTE_MCA_ras", "^slurm,pbs,lsf,gridengine"},
      {"HYDRA_RMK", "user"},
      {"HYDRA_BOOTSTRAP", "fork"},
      {"OMPI_MCA_pml", "ob1"},
      {"OMPI_MCA_btl", "self,vader"},
      {"OMPI_MCA_osc", "^ucx"},
      // The tool reports a failure itself.
      {"OMPI_MCA_orte_execute_quiet", "1"},
      {"OMPI_MCA_odls_base_sigkill_timeout", "0"},
      // The program gets no rights that it would not have in one process.
      {"OMPI_ALLOW_RUN_AS_ROOT", "1"},
      {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
      {"BSP_RANKS", ""}};
  return settings;
}

/// Open MPI 4.1's launcher often crashes at the end of a long input that it forwards. So it gets
/// none, and rank 0 opens this process's descriptor.
void give_input_to_rank_0(Child& launcher) {
  static const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  launcher.words.insert(
      launcher.words.end(),
      {"sh", "-c", R"([ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 0 ] || exec <"$0"; exec "$@")",
       std::filesystem::canonical("/proc/self/fd") / std::to_string(launcher.input)});
  launcher.input = nothing;
}

}  // namespace

StartUpCost StartUpCost::of(int p) {
  // Measured with Open MPI 4.1. Each rank maps a segment of each other one.
  const double ranks = p;
  return {0.3 + (((0.03 * ranks) + (3e-4 * ranks * ranks)) / bsp::available_core_count()),
          (ranks * 0x1p22) + (ranks * ranks * 0x1p13)};
}

std::string obstacle_to_processes(int p) {
  using bsp::report::format_bytes;
  const auto available = static_cast<double>(bsp::available_memory_bytes());
  if (const double need = StartUpCost::of(p).bytes; need > available) {
    return fmt::format("{} processes would need about {} of memory, and {} is available", p,
                       format_bytes(need), format_bytes(available));
  }
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  if (files.rlim_max < descriptors_a_rank * p) {
    return fmt::format("{} processes need about {} open files, and ulimit -Hn allows {}", p,
                       descriptors_a_rank * p, files.rlim_max);
  }
  return "";
}

Child launch_on_this_machine(const Child& rank, int p) {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::clamp(
      files.rlim_cur, std::min((descriptors_a_rank * p) + 256, files.rlim_max), files.rlim_max);
  setrlimit(RLIMIT_NOFILE, &files);

  Child launcher = rank;
  launcher.variables = launcher_settings();
  launcher.ends_descendants = true;
  launcher.words = {access(BSP_MPIEXEC, X_OK) == 0 ? BSP_MPIEXEC : "mpiexec", "-n",
                    std::to_string(p)};
  if (rank.input >= 0) give_input_to_rank_0(launcher);
  launcher.words.emplace_back("env");
  for (const auto& [name, value] : rank.variables)
    launcher.words.push_back(fmt::format("{}={}", name, value));
  launcher.words.insert(launcher.words.end(), rank.words.begin(), rank.words.end());
  return launcher;
}

ChildResult assemble_ledger(const std::string& ledger_path) {
  return run_child({{own_file("bsp-assemble"), ledger_path}, {}});
}

}  // namespace apps::tool
