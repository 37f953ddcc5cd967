#pragma once

#include <bsp/cost/model.hpp>

#include "cost/laws/law_finder.hpp"

namespace bsp::detail {

/// Finds the laws of `model.parts[part].gpu` from `model.runs`, which `finder` was made for. The
/// part must have its own laws.
void fit_gpu_work(Model& model, std::size_t part, const LawFinder& finder);

}  // namespace bsp::detail
