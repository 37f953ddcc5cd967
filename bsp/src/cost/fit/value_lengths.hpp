#pragma once

#include <span>

#include <bsp/cost/model.hpp>

// A broadcast, reduction or scan chooses its algorithm by the length of its value. Where that
// differs from call to call, as for the panels of an LU factorisation, the mean does not tell what
// the calls cost.

namespace bsp::detail {

struct CallClass {
  double calls = 0;
  double value_bytes = 0;
};

/// For each class of `steps`, the collective calls that it stands for, and the size of their value.
/// A broadcast, reduction or scan of a long value takes two supersteps. Empty for any other.
[[nodiscard]] std::vector<CallClass> calls_by_class(std::span<const StepClass> steps,
                                                    const std::string& collective);

/// The calls of a label whose values are about equally long.
struct ValueLength {
  /// Their fraction of all calls.
  double share = 0;
  /// The length of their value, over the mean of all calls.
  double ratio = 0;
};

/// One for each class of `steps`. Empty if no call has a value.
[[nodiscard]] std::vector<ValueLength> value_lengths(std::span<const StepClass> steps,
                                                     const std::string& collective);

/// Likewise, but a class that borders on another is spread over its range of sizes, so that its
/// calls do not all change algorithm at once as they grow.
[[nodiscard]] std::vector<ValueLength> spread_value_lengths(std::span<const StepClass> steps,
                                                            const std::string& collective);

/// Whether they differ by no more than the rounding to whole words makes them.
[[nodiscard]] bool are_alike(std::span<const ValueLength> lengths);

/// Divides `amounts` among the binary orders of the values' bytes. The supersteps and traffic of
/// each follow from `laws`, so `amounts` must hold the model's variables too.
[[nodiscard]] std::vector<Variables> amounts_by_length(std::span<const ValueLength> lengths,
                                                       const Variables& amounts,
                                                       const std::map<std::string, Law>& laws);

/// The sums of those, for "S", "H" and "addressed".
[[nodiscard]] Variables traffic_over(std::span<const ValueLength> lengths, const Variables& amounts,
                                     const std::map<std::string, Law>& laws);

}  // namespace bsp::detail
