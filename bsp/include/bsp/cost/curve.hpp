#pragma once

#include <vector>

namespace bsp {

/// A function that is known at some points.
struct Curve {
  struct Point {
    double x = 0;
    double y = 0;
  };

  /// In rising order of x, which is above zero.
  std::vector<Point> points;

  [[nodiscard]] bool empty() const { return points.empty(); }
  [[nodiscard]] double last_x() const { return points.empty() ? 0 : points.back().x; }

  /// For a cost: straight between the points, and in proportion to x beyond the last. 0 if empty.
  [[nodiscard]] double cost_at(double x) const;
  /// For a rate: straight in log x between the points, and level beyond both ends. 0 if empty.
  [[nodiscard]] double level_at(double x) const;
};

}  // namespace bsp
