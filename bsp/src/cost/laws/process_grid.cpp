#include "cost/laws/process_grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <bsp/core/factors.hpp>

namespace bsp::detail {
namespace {

int whole_between_1_and(double number, int most) {
  return number >= 1 ? static_cast<int>(std::min<double>(std::round(number), most)) : 1;
}

/// `faces(extent)` is how many of a block's two faces count along an axis of that extent.
double surface_of(double p, double dimensions, int (*faces)(int)) {
  double sum = 0;
  for (const int extent : grid_extents(p, dimensions)) sum += faces(extent) * (extent / p);
  return sum;
}

}  // namespace

std::vector<int> grid_extents(double p, double dimensions) {
  const int ranks = whole_between_1_and(p, std::numeric_limits<int>::max());
  return flattest_factors(ranks, whole_between_1_and(dimensions, 4), ranks);
}

double grid_extent(double p, double dimensions, double axis) {
  const std::vector<int> extents = grid_extents(p, dimensions);
  return extents[whole_between_1_and(axis, static_cast<int>(extents.size())) - 1];
}

double shared_surface(double p, double dimensions) {
  return surface_of(p, dimensions, [](int extent) { return std::min(extent - 1, 2); });
}

double periodic_surface(double p, double dimensions) {
  return surface_of(p, dimensions, [](int extent) { return extent > 1 ? 2 : 0; });
}

double block_surface(double p, double dimensions) {
  return surface_of(p, dimensions, [](int /*extent*/) { return 2; });
}

double face_neighbours(double p, double dimensions) {
  double count = 0;
  for (const int extent : grid_extents(p, dimensions)) count += std::min(extent - 1, 2);
  return count;
}

double all_neighbours(double p, double dimensions) {
  double count = 1;
  for (const int extent : grid_extents(p, dimensions)) count *= std::min(extent, 3);
  return count - 1;
}

}  // namespace bsp::detail
