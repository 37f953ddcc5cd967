#pragma once

#include <cstdint>
#include <optional>

#include <bsp/cost/machine.hpp>

namespace bsp {

/// A figure that was extrapolated, with the range in which the truth is expected nine times in ten.
///
///     const bsp::Estimate words = bsp::predict(model, machine, 1024, {}).estimates.value().h;
///     if (words.known()) std::cout << words.value << " words\n";
struct Estimate {
  /// A figure whose interval reaches further than this factor from it is unknown.
  static constexpr double widest_factor = 2;

  /// The likeliest value.
  double value = 0;
  /// The range of the truth, in the unit of `value`.
  Interval interval{};

  /// An estimate with no doubt.
  [[nodiscard]] static Estimate exactly(double value) { return {value, {value, value}}; }

  /// The value, or nothing if the interval is too wide to decide on.
  [[nodiscard]] std::optional<double> known() const {
    if (interval.high > widest_factor * value || widest_factor * interval.low < value)
      return std::nullopt;
    return value;
  }

  /// Adds the values and the ends, so that errors are taken never to cancel.
  Estimate& operator+=(const Estimate& other) {
    value += other.value;
    interval = {interval.low + other.interval.low, interval.high + other.interval.high};
    return *this;
  }
  /// Scales the value and both ends. `factor` must not be negative.
  [[nodiscard]] Estimate operator*(double factor) const {
    return {value * factor, {interval.low * factor, interval.high * factor}};
  }
};

/// Whether a job fits in a memory.
enum class MemoryFit : std::uint8_t {
  /// Even the high end of the need fits.
  fits,
  /// Even the low end of the need is too much.
  exceeds,
  /// The need or the memory's size is not known, or that size lies inside the need's interval.
  unknown
};

/// Compares a need with the size of a memory. A need or a limit of 0 is one that is not known.
[[nodiscard]] inline MemoryFit fit_of(const Estimate& need_bytes, double limit_bytes) {
  if (limit_bytes == 0 || need_bytes.interval.high == 0) return MemoryFit::unknown;
  if (need_bytes.interval.high <= limit_bytes) return MemoryFit::fits;
  return need_bytes.interval.low > limit_bytes ? MemoryFit::exceeds : MemoryFit::unknown;
}

}  // namespace bsp
