#pragma once

#include <bsp/runtime/world.hpp>

#include "sort/steps.hpp"

namespace apps::sort {

/// Collective: p - 1 splitters that divide the keys of all ranks into p nearly equal parts.
/// `sorted` holds this rank's keys.
[[nodiscard]] std::vector<Sample> find_splitters(bsp::World& world, std::span<const Key> sorted);

/// Collective: sorts the keys within each rank and across ranks, leaving about equally many on
/// each.
void sample_sort(bsp::World& world, std::vector<Key>& keys);

}  // namespace apps::sort
