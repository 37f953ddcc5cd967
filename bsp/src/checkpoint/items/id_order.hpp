#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <bsp/runtime/world.hpp>

namespace bsp::detail {

/// Collective: returns for each of `ids` its place among the `total` ids of all ranks, in rising
/// order. Equal ids get places of their own.
///
/// Cost: two reductions if the ids are consecutive numbers. Else a histogram sort, in which no rank
/// holds much more than a p-th of the distinct ids, however they are spread.
[[nodiscard]] std::vector<std::size_t> places_in_id_order(World& world,
                                                          std::span<const std::int64_t> ids,
                                                          std::size_t total);

}  // namespace bsp::detail
