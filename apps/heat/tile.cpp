#include "heat/tile.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <bsp/distribution/distribution.hpp>

namespace apps::heat {

Tile::Tile(const bsp::World& world, std::size_t n)
    : spacing_(1 / static_cast<double>(n + 1)),
      grid_columns_(bsp::balanced_grid(world.size())[1]),
      y_(extent(n, world.size() / grid_columns_, world.rank() / grid_columns_)),
      x_(extent(n, grid_columns_, world.rank() % grid_columns_)) {
  if (rows() == 0 || columns() == 0) return;
  const int rank = world.rank();
  const auto add_row = [&](int target, std::size_t its_row, std::size_t row) {
    edges_.push_back({target, columns(), at(row, 1), 1, at(its_row, 1), 1});
  };
  if (y_.size_before > 0) add_row(rank - grid_columns_, y_.size_before + 1, 1);
  if (y_.size_after > 0) add_row(rank + grid_columns_, 0, rows());

  // A neighbour at the side may have another width.
  const auto add_column = [&](int target, std::size_t its_size, std::size_t its_column,
                              std::size_t column) {
    edges_.push_back(
        {target, rows(), at(1, column), columns() + 2, its_size + 2 + its_column, its_size + 2});
  };
  if (x_.size_before > 0) add_column(rank - 1, x_.size_before, x_.size_before + 1, 1);
  if (x_.size_after > 0) add_column(rank + 1, x_.size_after, 0, columns());
}

Tile::Extent Tile::extent(std::size_t n, int tiles, int place) {
  const auto blocks = bsp::Distribution::block(n, tiles);
  return {blocks.first(place), blocks.local_size(place),
          place > 0 ? blocks.local_size(place - 1) : 0,
          place + 1 < tiles ? blocks.local_size(place + 1) : 0};
}

std::vector<int> Tile::neighbours() const {
  std::vector<int> ranks;
  ranks.reserve(edges_.size());
  for (const Edge& edge : edges_) ranks.push_back(edge.rank);
  return ranks;
}

Tile::Range Tile::interior_of(const Extent& extent) {
  const std::size_t first = extent.size_before > 0 && extent.size > 0 ? 2 : 1;
  return {first, std::max(first, extent.size_after > 0 ? extent.size : extent.size + 1)};
}

double Tile::wave(std::size_t row, std::size_t column) const {
  using std::numbers::pi;
  return std::sin(pi * spacing_ * static_cast<double>(x_.first + column)) *
         std::sin(2 * pi * spacing_ * static_cast<double>(y_.first + row));
}

void Tile::fill_with_wave(std::span<double> values) const {
  for (std::size_t row = 1; row <= rows(); ++row) {
    for (std::size_t column = 1; column <= columns(); ++column)
      values[at(row, column)] = wave(row, column);
  }
}

double Tile::deviation_from_wave(std::span<const double> values, double amplitude) const {
  double worst = 0;
  for (std::size_t row = 1; row <= rows(); ++row) {
    for (std::size_t column = 1; column <= columns(); ++column) {
      const double deviation = std::abs(values[at(row, column)] - (amplitude * wave(row, column)));
      worst = std::isnan(deviation) ? HUGE_VAL : std::max(worst, deviation);
    }
  }
  return worst;
}

}  // namespace apps::heat
