#pragma once

#include <string>
#include <vector>

#include <bsp/cost/model.hpp>

#include "cost/pricing/core_speed.hpp"

namespace bsp::detail {

/// One ledger, reduced to the quantities that a Model has formulas for.
struct RunSummary {
  struct Part {
    /// The phase, label, collective and method. It has no formulas.
    ModelPart naming;
    /// The values to fit, by the names of their formulas.
    Variables amounts;
  };

  /// Throws FileError, also for a partial ledger.
  [[nodiscard]] static RunSummary of(const std::string& ledger_path);

  std::string path;
  std::string program;
  /// "p", and the parameters under names that a formula can hold.
  Variables variables;
  std::vector<Part> parts;
  double memory_bytes = 0;
  /// The working set of one rank.
  double set_bytes = 0;
  Recording recording;
};

}  // namespace bsp::detail
