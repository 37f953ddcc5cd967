#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <bsp/grid/field_view.hpp>

namespace apps::heat {

/// sin(pi x) sin(2 pi y), and in 3D times sin(3 pi z), on a box of a grid of n inner points along
/// each axis of the unit square or cube. x is the last axis. Under diffusion it keeps its shape.
template <std::size_t D>
class Wave {
 public:
  Wave(std::size_t n, const bsp::Box<D>& box) : box_(box) {
    const double spacing = 1 / static_cast<double>(n + 1);
    for (std::size_t axis = 0; axis < D; ++axis) {
      const double wave_number = static_cast<double>(D - axis) * std::numbers::pi;
      for (bsp::Index i = box.first[axis]; i < box.end[axis]; ++i)
        sines_[axis].push_back(std::sin(wave_number * spacing * static_cast<double>(i + 1)));
    }
  }

  /// The amplitude falls as exp(-decay_rate * time).
  static constexpr double decay_rate = (D == 2 ? 5 : 14) * std::numbers::pi * std::numbers::pi;

  void write_to(bsp::FieldView<double, D> values) const {
    box_.for_each([&](auto... point) { values(point...) = at({point...}); });
  }

  /// The largest difference of a point from the wave times `amplitude`.
  [[nodiscard]] double deviation(bsp::FieldView<const double, D> values, double amplitude) const {
    double worst = 0;
    box_.for_each([&](auto... point) {
      const double difference = std::abs(values(point...) - (amplitude * at({point...})));
      worst = std::isnan(difference) ? HUGE_VAL : std::max(worst, difference);
    });
    return worst;
  }

 private:
  [[nodiscard]] double at(const bsp::Point<D>& point) const {
    double value = 1;
    for (std::size_t axis = 0; axis < D; ++axis)
      value *= sines_[axis][point[axis] - box_.first[axis]];
    return value;
  }

  bsp::Box<D> box_;
  std::array<std::vector<double>, D> sines_;
};

}  // namespace apps::heat
