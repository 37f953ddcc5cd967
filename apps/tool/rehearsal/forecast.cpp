#include "tool/rehearsal/forecast.hpp"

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

void Forecast::add(Sizes sizes, double amount) {
  runs_.emplace_back(std::move(sizes), amount);
}

std::vector<Point> Forecast::smaller_in(const std::string& name, const Sizes& sizes) const {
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

double Forecast::likely(const Sizes& sizes) const {
  const auto is_no_larger = [&](const auto& run) {
    return std::ranges::all_of(
        sizes, [&](const auto& size) { return run.first.at(size.first) <= size.second; });
  };
  const auto base = std::find_if(runs_.rbegin(), runs_.rend(), is_no_larger);
  if (base == runs_.rend()) return 0;
  double amount = base->second;
  for (const auto& [name, value] : sizes) {
    if (base->first.at(name) <= 0) continue;
    const std::vector<Point> points = smaller_in(name, sizes);
    // Without two runs to tell, take the middle between strong and weak scaling, and between a
    // parameter that counts the data and one that is the side of a cube.
    const double assumed = name == "p" ? 0.5 : 2;
    const double exponent =
        points.size() < 2 ? assumed : exponent_between(points[points.size() - 2], points.back());
    amount *= std::pow(value / base->first.at(name), std::clamp(exponent, 0.0, 3.0));
  }
  return amount;
}

std::optional<double> Forecast::need_beyond(const Sizes& sizes, double available_bytes) const {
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
