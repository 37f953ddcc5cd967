#pragma once

#include <span>

#include <bsp/core/function_ref.hpp>

#include "heat/tile.hpp"

// One time step on a tile, in two parts, so that the ghosts can travel during the first. Both
// return the number of points that they have computed.
namespace apps::heat {

/// The points that read no ghost. Calls `now_and_then` about every 50 microseconds.
std::size_t diffuse_interior(const Tile& tile, std::span<const double> now, std::span<double> next,
                             bsp::FunctionRef<void()> now_and_then);
/// All others.
std::size_t diffuse_rim(const Tile& tile, std::span<const double> now, std::span<double> next);

}  // namespace apps::heat
