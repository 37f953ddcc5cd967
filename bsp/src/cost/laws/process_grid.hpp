#pragma once

#include <vector>

// What a rank in the middle of a balanced grid of p ranks borders on. These are step functions of
// p, which no power of p follows.

namespace bsp::detail {

/// The extents of `balanced_grid`, longest first, after `p` and `dimensions` have been rounded and
/// brought into range.
[[nodiscard]] std::vector<int> grid_extents(double p, double dimensions);

/// The extent along `axis`, counted from 1 for the longest.
[[nodiscard]] double grid_extent(double p, double dimensions, double axis);
/// The part of its surface that a block of the unit square or cube shares with other blocks.
[[nodiscard]] double shared_surface(double p, double dimensions);
/// The same if the domain is periodic.
[[nodiscard]] double periodic_surface(double p, double dimensions);
/// The whole surface of a block.
[[nodiscard]] double block_surface(double p, double dimensions);
/// The other ranks that share a face with a block.
[[nodiscard]] double face_neighbours(double p, double dimensions);
/// The other ranks that share a face, an edge or a corner with a block.
[[nodiscard]] double all_neighbours(double p, double dimensions);

}  // namespace bsp::detail
