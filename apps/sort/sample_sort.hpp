#pragma once

#include <bsp/runtime/world.hpp>

#include "sort/steps.hpp"

namespace apps::sort {

/// Collective: the keys that divide all ranks' sorted keys into p even parts.
[[nodiscard]] std::vector<Sample> find_splitters(bsp::World& world, std::span<const Key> sorted);

/// Collective: afterwards the keys rise within each rank and from rank to rank, and all ranks have
/// about as many.
void sample_sort(bsp::World& world, std::vector<Key>& keys);

}  // namespace apps::sort
