#pragma once

#include <span>

#include <bsp/cost/model.hpp>

namespace bsp::detail {

/// What a quantity was in one run.
struct Observation {
  Variables variables;
  double value;
};

/// The simplest sum of terms such as n/p, sqrt(n/p) or n*log2(n)/p that predicts each observation
/// from the others. `names` are the variables to use, which are above zero; "p" is the rank count.
/// `is_timed` values are noisy, and get fewer terms.
[[nodiscard]] FittedFormula find_closed_form(std::span<const Observation> observations,
                                             const std::vector<std::string>& names, bool is_timed);

/// The best sum of positive multiples of some of the variables `names`.
[[nodiscard]] std::optional<FittedFormula> fit_multiples(std::span<const Observation> observations,
                                                         const std::vector<std::string>& names);

}  // namespace bsp::detail
