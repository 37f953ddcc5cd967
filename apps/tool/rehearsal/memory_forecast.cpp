#include "tool/rehearsal/memory_forecast.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace apps::tool {
namespace {

using Point = std::pair<double, double>;

/// Below this, a run's memory is mostly that of the allocator and the libraries.
constexpr double least_telling_bytes = 16 << 20;
/// Growth with a smaller exponent may be levelling off, so it is not extrapolated.
constexpr double least_exponent = 0.7;

double exponent_between(Point small, Point large) {
  return std::log(large.second / small.second) / std::log(large.first / small.first);
}

}  // namespace

void MemoryForecast::add(Sizes sizes, double data_bytes) {
  runs_.emplace_back(std::move(sizes), data_bytes);
}

std::vector<Point> MemoryForecast::smaller_in(const std::string& name, const Sizes& sizes) const {
  std::map<double, double> points;
  for (auto [others, bytes] : runs_) {
    const double value = std::exchange(others.at(name), sizes.at(name));
    // A run on one rank has no message buffers, so it does not show how those grow.
    const double least = name == "p" ? 1 : 0;
    if (others == sizes && value > least && value < sizes.at(name) && bytes > 0)
      points[value] = bytes;
  }
  return {points.begin(), points.end()};
}

std::optional<double> MemoryForecast::need_beyond(const Sizes& sizes,
                                                  double available_bytes) const {
  for (const auto& [name, value] : sizes) {
    const std::vector<Point> points = smaller_in(name, sizes);
    const std::size_t count = points.size();
    if (count < 2 || points.back().second < least_telling_bytes) continue;
    // Fit a power law through the two largest runs. A constant part of the memory can only make the
    // estimate too low.
    const double last = exponent_between(points[count - 2], points[count - 1]);
    const double before = count > 2 ? exponent_between(points[count - 3], points[count - 2]) : last;
    if (last < least_exponent || last < 0.8 * before) continue;
    // Steep growth counts only if a third run confirms it.
    const double unconfirmed = name == "p" ? 1 : 2;
    const double exponent = std::min(last, count > 2 ? std::max(before, 1.0) : unconfirmed);
    const double need = points.back().second * std::pow(value / points.back().first, exponent);
    if (need > (count > 2 ? 1.25 : 2) * available_bytes) return need;
  }
  return std::nullopt;
}

}  // namespace apps::tool
