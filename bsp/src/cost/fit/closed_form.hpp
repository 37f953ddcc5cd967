#pragma once

#include <span>

#include <bsp/cost/model.hpp>

// Finds a formula for a quantity from its values in several runs, by least squares.

namespace bsp::detail {

/// The value of a quantity in one run, with that run's p and parameters.
struct Observation {
  Variables variables;
  double value;
};

/// Finds the simplest sum of terms such as n/p, sqrt(n/p) or n*log2(n)/p that predicts each
/// observation from the others. `names` are the variables to use, which must be above zero; "p" is
/// the rank count. With `is_timed` the values are taken as noisy, and get fewer terms.
[[nodiscard]] FittedFormula find_closed_form(std::span<const Observation> observations,
                                             const std::vector<std::string>& names, bool is_timed);

/// The best linear combination, with positive coefficients, of a subset of the variables `names`.
/// Empty if there is none.
[[nodiscard]] std::optional<FittedFormula> fit_multiples(std::span<const Observation> observations,
                                                         const std::vector<std::string>& names);

}  // namespace bsp::detail
