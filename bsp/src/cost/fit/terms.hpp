#pragma once

#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>

namespace bsp::detail {

/// A product of powers of variables and of logarithms.
struct Term {
  struct Factor {
    std::string name;
    double power = 0;
    bool has_log = false;
    /// Whether the logarithm is of the variable divided by p, as in sorting a rank's part of an
    /// array.
    bool is_log_per_rank = false;
  };

  std::vector<Factor> factors;

  [[nodiscard]] double operator()(const Variables& variables) const;
  /// The term as text that can follow a coefficient, such as "*n/p".
  [[nodiscard]] std::string text() const;
  /// The penalty for the term in the search for a formula: 0 for a constant, 2 for n/p.
  [[nodiscard]] double complexity() const;
};

/// The terms in `names` that are common in the costs of algorithms, simplest first. "p" is the rank
/// count.
[[nodiscard]] std::vector<Term> candidate_terms(const std::vector<std::string>& names);

}  // namespace bsp::detail
