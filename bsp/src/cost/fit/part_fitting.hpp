#pragma once

#include <bsp/cost/model.hpp>

#include "cost/laws/law_finder.hpp"

namespace bsp::detail {

/// Finds the laws, the method and the topology of `model.parts[part]` from `model.runs`, which
/// `finder` was made for. The compute law is for `model.timing`.
void fit_part(Model& model, std::size_t part, const LawFinder& finder);

}  // namespace bsp::detail
