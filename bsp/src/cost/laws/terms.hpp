#pragma once

#include <span>
#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>

// The vocabulary of laws: the terms that are common in the costs of parallel algorithms.

namespace bsp::detail {

/// A product with one factor for each variable, and its values at the points of a fit.
struct Term {
  /// Text that can follow a coefficient, such as "*n" or "/sqrt(p)". Empty for a factor of 1.
  std::vector<std::string> factors;
  /// How unlikely the term is before any run is seen: 0 for a constant, 1.5 for n/p.
  double complexity = 0;
  std::vector<double> values;
  /// The names in the factors.
  std::vector<std::string> variables{};

  /// The factors together, with that of p last.
  [[nodiscard]] std::string text() const;
};

/// A factor that one quantity's values suggest, such as a cap, for the variable with that index.
struct SuggestedFactor {
  std::size_t variable;
  std::string text;
};

/// The terms in the variables `names`, with their values at `points`. "p" is the rank count, and
/// stands first if it is there.
[[nodiscard]] std::vector<Term> common_terms(const std::vector<std::string>& names,
                                             std::span<const Variables> points);

/// The products of `factor` with those of `terms` that are simple and lack its variable.
[[nodiscard]] std::vector<Term> terms_with(const SuggestedFactor& factor,
                                           std::span<const Term> terms,
                                           std::span<const Variables> points);

}  // namespace bsp::detail
