#pragma once

#include <optional>
#include <string>

namespace bsp {

/// Settings of an Environment. One that is left unset is taken from its environment variable.
struct Options {
  // The initialisers let callers name some fields only, without a compiler warning.

  /// BSP_LEDGER: the file in which to record the run. Empty: do not record. Rank 0's value counts.
  std::optional<std::string> ledger = std::nullopt;

  /// BSP_SHARED_MEMORY: false uses MPI messages inside a node too. Default: true.
  std::optional<bool> shared_memory = std::nullopt;
};

}  // namespace bsp
