#include "heat/plate.hpp"

#include <cmath>
#include <numbers>

#include <bsp/bsp.hpp>

namespace apps::heat {

using std::numbers::pi;

Plate::Plate(bsp::World& world, std::size_t n)
    : world_(world),
      spacing_(1 / static_cast<double>(n + 1)),
      grid_columns_(bsp::balanced_grid(world.size())[1]),
      y_(extent(n, world.size() / grid_columns_, world.rank() / grid_columns_)),
      x_(extent(n, grid_columns_, world.rank() % grid_columns_)),
      now_(world, at(y_.size + 2, 0)),
      next_(world, now_.size()) {
  for (std::size_t row = 1; row <= y_.size; ++row) {
    for (std::size_t column = 1; column <= x_.size; ++column)
      now_[at(row, column)] = shape(row, column);
  }
}

Plate::Extent Plate::extent(std::size_t n, int tiles, int place) {
  const auto blocks = bsp::Distribution::block(n, tiles);
  return {blocks.first(place), blocks.local_size(place),
          place > 0 ? blocks.local_size(place - 1) : 0,
          place + 1 < tiles ? blocks.local_size(place + 1) : 0};
}

void Plate::step() {
  if (x_.size > 0 && y_.size > 0) send_edges();
  world_.sync("halo");

  const std::size_t width = x_.size + 2;
  for (std::size_t row = 1; row <= y_.size; ++row) {
    const double* above = now_.data() + at(row - 1, 0);
    const double* here = above + width;
    const double* below = here + width;
    double* next = next_.data() + at(row, 0);
    for (std::size_t i = 1; i + 1 < width; ++i) {
      next[i] = ((1 - (4 * courant)) * here[i]) +
                (courant * (above[i] + below[i] + here[i - 1] + here[i + 1]));
    }
  }
  const auto points = static_cast<double>(x_.size * y_.size);
  world_.work(6 * points, 16 * points);
  std::swap(now_, next_);
  ++steps_;
}

void Plate::send_edges() {
  const int rank = world_.rank();
  const auto row = [&](std::size_t index) { return now_.span().subspan(at(index, 1), x_.size); };
  if (y_.size_before > 0) now_.put(rank - grid_columns_, at(y_.size_before + 1, 1), row(1));
  if (y_.size_after > 0) now_.put(rank + grid_columns_, at(0, 1), row(y_.size));

  // A neighbour at the side may have another width.
  const auto put_column = [&](int target, std::size_t its_size, std::size_t its_column,
                              std::size_t column) {
    const auto down_from_top = now_.span().first(at(y_.size + 1, 0)).subspan(at(1, column));
    now_.put_strided(target, its_size + 2 + its_column, its_size + 2, down_from_top, x_.size + 2);
  };
  if (x_.size_before > 0) put_column(rank - 1, x_.size_before, x_.size_before + 1, 1);
  if (x_.size_after > 0) put_column(rank + 1, x_.size_after, 0, x_.size);
}

double Plate::shape(std::size_t row, std::size_t column) const {
  return std::sin(pi * spacing_ * static_cast<double>(x_.first + column)) *
         std::sin(2 * pi * spacing_ * static_cast<double>(y_.first + row));
}

double Plate::analytic_amplitude() const {
  return std::exp(-5 * pi * pi * time());
}

double Plate::deviation_from(double amplitude) const {
  double worst = 0;
  for (std::size_t row = 1; row <= y_.size; ++row) {
    for (std::size_t column = 1; column <= x_.size; ++column) {
      worst = std::max(worst, std::abs(now_[at(row, column)] - (amplitude * shape(row, column))));
    }
  }
  return worst;
}

}  // namespace apps::heat
