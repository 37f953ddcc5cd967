#pragma once

#include <bsp/cost/model.hpp>

#include "cost/laws/law_finder.hpp"

namespace bsp::detail {

/// Finds the laws of `model.parts[part].gpu` from `model.runs`, which `finder` was made for. The
/// part must have its own laws.
void fit_gpu_work(Model& model, std::size_t part, const LawFinder& finder);

/// Whether the host of a GPU program does no more in that part than make its calls. That takes as
/// long at any size, but an emulated kernel leaves the caches colder the more data it has, and a
/// law would carry that growth to the GPU's sizes. The part must have its laws for W and bytes.
[[nodiscard]] bool only_drives_a_gpu(const Model& model, std::size_t part);

}  // namespace bsp::detail
