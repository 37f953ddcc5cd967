#pragma once

#include <algorithm>
#include <array>
#include <cstddef>

namespace bsp {

/// A global coordinate on a grid. Those of ghosts may be negative.
using Index = std::ptrdiff_t;

/// The global coordinates of a point, or a size with an entry for each axis.
template <std::size_t D>
using Point = std::array<Index, D>;

/// The points from `first` up to, but not including, `end` along each of D axes.
///
///     const bsp::Box<2> box{{0, 10}, {4, 20}};  // 4 x 10 points
///     const bsp::Box<2> local = box.intersection(grid.owned());
///     local.for_each([&](bsp::Index i, bsp::Index j) { u(i, j) = 0; });
template <std::size_t D>
struct Box {
  static_assert(D >= 1 && D <= 3, "a grid has 1, 2 or 3 dimensions");

  /// The lowest coordinate along each axis.
  Point<D> first{};
  /// One more than the highest coordinate along each axis.
  Point<D> end{};

  /// The number of points along `axis`, which is 0 unless `end` lies above `first` there.
  [[nodiscard]] constexpr Index extent(std::size_t axis) const {
    return end[axis] > first[axis] ? end[axis] - first[axis] : 0;
  }
  /// The number of points.
  [[nodiscard]] constexpr std::size_t size() const {
    std::size_t points = 1;
    for (std::size_t axis = 0; axis < D; ++axis) points *= static_cast<std::size_t>(extent(axis));
    return points;
  }
  /// Whether the extent along any axis is 0.
  [[nodiscard]] constexpr bool empty() const { return size() == 0; }
  /// Whether `first <= point < end` holds along every axis.
  [[nodiscard]] constexpr bool contains(const Point<D>& point) const {
    for (std::size_t axis = 0; axis < D; ++axis) {
      if (point[axis] < first[axis] || point[axis] >= end[axis]) return false;
    }
    return true;
  }
  /// The points that are in both boxes, which may be none.
  [[nodiscard]] constexpr Box intersection(Box other) const {
    for (std::size_t axis = 0; axis < D; ++axis) {
      other.first[axis] = std::max(other.first[axis], first[axis]);
      other.end[axis] = std::min(other.end[axis], end[axis]);
    }
    return other;
  }

  /// Calls `visit` with the D coordinates of each point. The last axis runs fastest.
  template <class Visit>
  constexpr void for_each(Visit&& visit) const {
    // A copy, since the compiler cannot know that `visit` leaves the bounds alone.
    const Box box = *this;
    for (Index i = box.first[0]; i < box.end[0]; ++i) {
      if constexpr (D == 1) {
        visit(i);
      } else {
        for (Index j = box.first[1]; j < box.end[1]; ++j) {
          if constexpr (D == 2) {
            visit(i, j);
          } else {
            for (Index k = box.first[2]; k < box.end[2]; ++k) visit(i, j, k);
          }
        }
      }
    }
  }

  /// Compares the corners, so two empty boxes may differ.
  bool operator==(const Box&) const = default;
};

}  // namespace bsp
