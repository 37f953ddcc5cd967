#pragma once

#include <span>

#include <bsp/cost/machine.hpp>

namespace bsp {

struct Estimate {
  double value = 0;
  Interval interval;
};

struct LineFit {
  Estimate g;
  Estimate l;
};

/// Fits seconds = g * h + l by least squares of the relative error, so that long supersteps do not
/// drown the short ones that fix l. Neither result is negative; g is 0 if all h are.
/// Throws UsageError for fewer than three points, or a time that is not above zero.
[[nodiscard]] LineFit fit_g_and_l(std::span<const ProbePoint> points);

/// The mean of at least two positive samples.
[[nodiscard]] Estimate estimate_mean(std::span<const double> samples);

}  // namespace bsp
