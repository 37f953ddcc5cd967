#pragma once

#include <span>

#include <bsp/cost/estimate.hpp>
#include <bsp/cost/machine.hpp>

namespace bsp {

/// The line `seconds = g * h + l`, with 95% confidence intervals.
///
///     const std::vector<bsp::ProbePoint> points{{0, 1e-6}, {1e3, 3e-6}, {1e4, 2.2e-5}};
///     const bsp::LineFit fit = bsp::fit_g_and_l(points);
///     const double seconds_per_word = fit.g.value;
struct LineFit {
  /// The slope, in seconds per word of 8 bytes.
  Estimate g;
  /// The time at h = 0, in seconds.
  Estimate l;
};

/// Fits `seconds = g * h + l` by least squares of the relative error, so that long supersteps do
/// not outweigh the short ones that determine l. Neither result is negative, and g is 0 if all h
/// are equal. Throws UsageError for fewer than three points, or a time that is not above zero.
[[nodiscard]] LineFit fit_g_and_l(std::span<const ProbePoint> points);

/// The mean of positive samples, with Student's t interval. Throws UsageError for fewer than two.
[[nodiscard]] Estimate estimate_mean(std::span<const double> samples);

}  // namespace bsp
