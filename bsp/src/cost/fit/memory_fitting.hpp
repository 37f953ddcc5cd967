#pragma once

#include <span>

#include <bsp/cost/model.hpp>

#include "cost/laws/law_finder.hpp"

namespace bsp::detail {

/// Finds `model.memory` from the model's runs. `is_counted` says whether their sizes are counts of
/// allocations, and not resident sizes.
void fit_memory(Model& model, const LawFinder& finder, std::span<const FitVariable> variables,
                bool is_counted);

}  // namespace bsp::detail
