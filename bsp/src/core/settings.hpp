#pragma once

#include <string>
#include <vector>

#include <bsp/core/options.hpp>

namespace bsp::detail {

/// Options, with the environment and the defaults filled in.
struct Settings {
  std::string ledger;
  bool shared_memory = true;
  /// 0 under MPI.
  int ranks = 0;
  /// 0 for as many as there are cores.
  int workers = 0;
  std::size_t stack_bytes = 0;
  bool check = false;
  /// 0 for none.
  double timeout_seconds = 0;
  Backend device = Backend::automatic;
};

/// Throws UsageError for a bad value.
[[nodiscard]] Settings resolve(const Options& options);

/// Whether `ranks` is set, to a good value or not.
[[nodiscard]] bool asks_for_ranks_in_process(const Options& options);

/// A sentence for each BSP_ variable in the environment that is not a setting.
[[nodiscard]] std::vector<std::string> unknown_variable_warnings();

}  // namespace bsp::detail
