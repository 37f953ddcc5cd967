#pragma once

#include <string>
#include <vector>

#include <bsp/cost/model.hpp>

#include "cost/core_speed.hpp"

namespace bsp::detail {

/// A ledger, boiled down to what a model has formulas for.
struct RunSummary {
  struct Part {
    /// Without formulas.
    ModelPart naming;
    /// By the names of the formulas.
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
  double set_bytes = 0;
  Recording recording;
};

}  // namespace bsp::detail
