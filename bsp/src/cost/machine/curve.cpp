#include <algorithm>
#include <cmath>

#include <bsp/cost/curve.hpp>

namespace bsp {
namespace {

template <class Scale>
double between_points(const Curve& curve, double x, Scale scale) {
  const auto after = std::ranges::upper_bound(curve.points, x, {}, &Curve::Point::x);
  if (after == curve.points.begin()) return curve.empty() ? 0 : after->y;
  const Curve::Point& before = *std::prev(after);
  if (after == curve.points.end()) return before.y;
  return std::lerp(before.y, after->y,
                   (scale(x) - scale(before.x)) / (scale(after->x) - scale(before.x)));
}

}  // namespace

double Curve::cost_at(double x) const {
  if (!empty() && x > last_x()) return points.back().y * x / last_x();
  return between_points(*this, x, [](double value) { return value; });
}

double Curve::rate_at(double x) const {
  return between_points(*this, x, [](double value) { return std::log(value); });
}

}  // namespace bsp
