#pragma once

#include <vector>

namespace bsp {

/// A function of one variable, given at sample points and interpolated between them.
///
///     const bsp::Curve seconds_by_bytes{.points = {{8, 1e-6}, {1024, 2e-6}}};
///     const double interpolated = seconds_by_bytes.cost_at(516);   // 1.5e-6
///     const double extrapolated = seconds_by_bytes.cost_at(2048);  // 4e-6
struct Curve {
  /// One sample of the function.
  struct Point {
    /// The argument, such as a size in bytes.
    double x = 0;
    /// The function's value at `x`.
    double y = 0;
  };

  /// Sorted by increasing x. Every x is above zero.
  std::vector<Point> points;

  /// Whether there are no points.
  [[nodiscard]] bool empty() const { return points.empty(); }
  /// The largest x, or 0 if there are no points.
  [[nodiscard]] double last_x() const { return points.empty() ? 0 : points.back().x; }

  /// Evaluates the curve as a cost: linear between the points, constant below the first, and
  /// proportional to x beyond the last. Returns 0 if there are no points.
  [[nodiscard]] double cost_at(double x) const;
  /// Evaluates the curve as a rate: linear in log x between the points, and constant beyond both
  /// ends. Returns 0 if there are no points.
  [[nodiscard]] double rate_at(double x) const;
};

}  // namespace bsp
