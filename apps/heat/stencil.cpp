#include "heat/stencil.hpp"

#include <algorithm>

#include "heat/stepper.hpp"

namespace apps::heat {
namespace {

// Out of line, so that every caller runs the same machine code.
[[gnu::noinline]] std::size_t diffuse(const Tile& tile, Tile::Range rows, Tile::Range columns,
                                      std::span<const double> now, std::span<double> next) {
  const std::size_t width = tile.columns() + 2;
  for (std::size_t row = rows.first; row < rows.end; ++row) {
    const double* above = now.data() + tile.at(row - 1, 0);
    const double* here = above + width;
    const double* below = here + width;
    double* result = next.data() + tile.at(row, 0);
    for (std::size_t i = columns.first; i < columns.end; ++i) {
      result[i] = ((1 - (4 * diffusion_number)) * here[i]) +
                  (diffusion_number * (above[i] + below[i] + here[i - 1] + here[i + 1]));
    }
  }
  return (rows.end - rows.first) * (columns.end - columns.first);
}

}  // namespace

std::size_t diffuse_interior(const Tile& tile, std::span<const double> now, std::span<double> next,
                             bsp::FunctionRef<void()> now_and_then) {
  constexpr std::size_t points_between_calls = 100'000;
  const std::size_t band = 1 + (points_between_calls / (tile.columns() + 2));
  const Tile::Range rows = tile.interior_rows();
  std::size_t points = 0;
  for (std::size_t row = rows.first; row < rows.end; row += band) {
    if (row != rows.first) now_and_then();
    points +=
        diffuse(tile, {row, std::min(row + band, rows.end)}, tile.interior_columns(), now, next);
  }
  return points;
}

std::size_t diffuse_rim(const Tile& tile, std::span<const double> now, std::span<double> next) {
  const Tile::Range rows = tile.interior_rows();
  const Tile::Range columns = tile.interior_columns();
  const Tile::Range whole_row{1, tile.columns() + 1};
  std::size_t points = diffuse(tile, {1, rows.first}, whole_row, now, next) +
                       diffuse(tile, {rows.end, tile.rows() + 1}, whole_row, now, next);
  for (const Tile::Range side : {Tile::Range{1, columns.first}, {columns.end, whole_row.end}}) {
    if (side.first < side.end) points += diffuse(tile, rows, side, now, next);
  }
  return points;
}

}  // namespace apps::heat
