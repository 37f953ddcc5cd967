#pragma once

#include <string>
#include <vector>

#include <bsp/core/options.hpp>

namespace bsp::detail {

/// Options, with the environment and the defaults filled in.
struct Settings {
  std::string ledger;
  bool shared_memory = true;
};

/// Throws UsageError for a variable with a bad value.
[[nodiscard]] Settings resolve(const Options& options);

/// A sentence for each BSP_ variable in the environment that is not a setting.
[[nodiscard]] std::vector<std::string> unknown_variable_warnings();

}  // namespace bsp::detail
