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
  /// The power of p with which it grows in weak scaling, where the work grows as p does.
  double weak_growth = 0;

  /// The factors together, with that of p last.
  [[nodiscard]] std::string text() const;
};

/// A factor that one quantity's values suggest, such as a cap, for the variable with that index.
struct SuggestedFactor {
  std::size_t variable;
  std::string text;
};

/// A variable of a fit. "p" is the rank count, and stands first if it is there.
struct FitVariable {
  std::string name;
  /// The power of it with which the whole job's work grows: 3 for the side of a cube.
  double dimension = 1;
  /// Whether it is the size of a rank's part, and not of the whole problem. It then stays as it is
  /// in weak scaling.
  bool is_per_rank = false;
  /// Whether it only says how often the program repeats itself, as a number of time steps does. It
  /// is then per rank too.
  bool is_iteration_count = false;
};

/// The terms in `variables`, with their values at `points`.
[[nodiscard]] std::vector<Term> common_terms(std::span<const FitVariable> variables,
                                             std::span<const Variables> points);

/// The products of `factor` with those of `terms` that are simple and lack its variable.
[[nodiscard]] std::vector<Term> terms_with(const SuggestedFactor& factor,
                                           std::span<const Term> terms,
                                           std::span<const Variables> points);

}  // namespace bsp::detail
