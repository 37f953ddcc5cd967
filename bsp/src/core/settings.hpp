#pragma once

#include <string>
#include <vector>

#include <bsp/core/options.hpp>

namespace bsp::detail {

/// `bsp rehearse` sets it to the folder that takes the program's checkpoints.
inline constexpr const char* checkpoint_folder_variable = "BSP_CHECKPOINT_FOLDER";

/// The Options, with unset values taken from the BSP_ environment variables or the defaults.
struct Settings {
  std::string ledger;
  bool shared_memory = true;
  /// The number of ranks to run as fibers in this process, or 0 to run under MPI.
  int ranks = 0;
  /// The number of worker threads for those ranks, or 0 for one per core.
  int workers = 0;
  std::size_t stack_bytes = 0;
  bool check = false;
  /// 0 disables the timeout.
  double timeout_seconds = 0;
  Backend device = Backend::automatic;
  /// Empty if MPI is to be asked.
  std::optional<bool> cuda_aware_mpi = std::nullopt;
};

/// Throws UsageError for a bad value.
[[nodiscard]] Settings resolve(const Options& options);

/// Whether `options.ranks` or BSP_RANKS is set, even to an invalid value.
[[nodiscard]] bool asks_for_ranks_in_process(const Options& options);

/// A warning for each BSP_ variable in the environment that is not a known setting.
[[nodiscard]] std::vector<std::string> unknown_variable_warnings();

}  // namespace bsp::detail
