#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/error.hpp>
#include <bsp/grid/layout.hpp>

#include "distribution/block_split.hpp"

namespace bsp::detail {

Index GridLayout::first_of(std::size_t axis, int coordinate) const {
  return first_of_block(size[axis], ranks[axis], coordinate);
}

int GridLayout::block_of(std::size_t axis, Index index) const {
  return block_of_index(size[axis], ranks[axis], index);
}

std::array<int, 3> GridLayout::coordinates_of(int any_rank) const {
  if (const int p = ranks[0] * ranks[1] * ranks[2]; any_rank < 0 || any_rank >= p)
    throw UsageError(fmt::format("a Grid on ranks 0..{} was asked about rank {}", p - 1, any_rank));
  return {any_rank / ranks[2] / ranks[1], any_rank / ranks[2] % ranks[1], any_rank % ranks[2]};
}

int GridLayout::rank_at(const std::array<int, 3>& coordinates) const {
  return (((coordinates[0] * ranks[1]) + coordinates[1]) * ranks[2]) + coordinates[2];
}

Box<3> GridLayout::owned(int any_rank) const {
  const std::array<int, 3> at = coordinates_of(any_rank);
  Box<3> box;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.first[axis] = first_of(axis, at[axis]);
    box.end[axis] = first_of(axis, at[axis] + 1);
  }
  return box;
}

Box<3> GridLayout::ghosted(int any_rank) const {
  Box<3> box = owned(any_rank);
  if (box.empty()) return box;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    box.first[axis] -= ghosts[axis];
    box.end[axis] += ghosts[axis];
  }
  return box;
}

Box<3> GridLayout::interior() const {
  Box<3> box = owned(rank);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Index& first = box.first[axis];
    Index& end = box.end[axis];
    const bool is_filled_after = periodic[axis] || end < size[axis];
    if (periodic[axis] || first > 0) first = std::min(first + ghosts[axis], end);
    if (is_filled_after) end = std::max(end - ghosts[axis], first);
  }
  return box;
}

std::vector<Box<3>> GridLayout::boundary() const {
  const Box<3> inner = interior();
  std::vector<Box<3>> boxes;
  // Peeling the first axis first leaves the fewest points in short rows.
  Box<3> rest = owned(rank);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    Box<3> before = rest;
    Box<3> after = rest;
    before.end[axis] = rest.first[axis] = inner.first[axis];
    after.first[axis] = rest.end[axis] = inner.end[axis];
    if (!before.empty()) boxes.push_back(before);
    if (!after.empty()) boxes.push_back(after);
  }
  return boxes;
}

int GridLayout::owner(Point<3> point) const {
  std::array<int, 3> coordinates{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index wrapped = ((point[axis] % size[axis]) + size[axis]) % size[axis];
    if (wrapped != point[axis] && !periodic[axis]) {
      throw UsageError(
          fmt::format("the point {} is outside a Grid of {}", point_text(point), size_text()));
    }
    coordinates[axis] = block_of(axis, wrapped);
  }
  return rank_at(coordinates);
}

Distribution GridLayout::distribution() const {
  std::vector<Distribution> axes;
  for (std::size_t axis = 3 - dimensions; axis < 3; ++axis)
    axes.push_back(Distribution::block(size[axis], ranks[axis]));
  return Distribution::product(axes);
}

std::string GridLayout::size_text() const {
  return fmt::format("{} points", fmt::join(std::span(size).last(dimensions), " x "));
}

std::string GridLayout::point_text(const Point<3>& point) const {
  return fmt::format("({})", fmt::join(std::span(point).last(dimensions), ", "));
}

std::string GridLayout::description() const {
  return fmt::format("a Grid of {} on {} ranks, with a {} of ghosts {}, periodic ({})", size_text(),
                     fmt::join(std::span(ranks).last(dimensions), " x "),
                     stencil == Stencil::star ? "star" : "box", point_text(ghosts),
                     fmt::join(std::span(periodic).last(dimensions), ", "));
}

void GridLayout::throw_outside_field(const Point<3>& point) const {
  const Box<3> box = ghosted(rank);
  throw UsageError(fmt::format(
      "a Field was asked for the point {}, but rank {} holds those from {} up to {}, ghosts "
      "included; coordinates are global",
      point_text(point), rank, point_text(box.first), point_text(box.end)));
}

}  // namespace bsp::detail
