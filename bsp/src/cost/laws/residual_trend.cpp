#include "cost/laws/residual_trend.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

/// A smaller power changes a prediction by a few percent at most.
constexpr double least_power = 0.01;

/// The mean, less its standard error.
double certain_part_of_mean(const std::vector<double>& values) {
  if (values.empty()) return 0;
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double doubt = std::sqrt(squares / std::max(count - 1, 1.0) / count);
  return std::copysign(std::max(0.0, std::abs(mean) - doubt), mean);
}

}  // namespace

std::optional<Formula> with_residual_trend(const Formula& formula, std::span<const Sample> samples,
                                           std::span<const std::string> names,
                                           std::span<const Variables> points) {
  const auto ratio_of = [&](const Sample& sample) {
    return sample.value / formula(points[sample.point]);
  };
  std::string factors;
  for (std::size_t variable = 0; variable < names.size(); ++variable) {
    const auto value_in = [&](const Sample& sample) {
      return points[sample.point].at(names[variable]);
    };
    const double largest = value_in(std::ranges::max(samples, {}, value_in));
    std::vector<double> powers;
    for (const Sample& last : samples) {
      std::vector<int> levels = last.levels;
      --levels[variable];
      const auto before = std::ranges::find(samples, levels, &Sample::levels);
      if (value_in(last) < largest || before == samples.end()) continue;
      // Over a shorter step than 2 the drift is mostly scatter.
      const double power = std::log(ratio_of(last) / ratio_of(*before)) /
                           std::log(std::max(largest / value_in(*before), 2.0));
      if (std::isfinite(power)) powers.push_back(power);
    }
    if (const double power = certain_part_of_mean(powers); std::abs(power) >= least_power)
      factors += fmt::format("*max(1, {}/{:.12g})^({:.2g})", names[variable], largest, power);
  }
  if (factors.empty()) return std::nullopt;
  return Formula(fmt::format("({}){}", formula.text(), factors));
}

}  // namespace bsp::detail
