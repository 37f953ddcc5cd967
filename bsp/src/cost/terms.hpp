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
    /// The logarithm is of the variable over p, as for sorting a rank's part.
    bool is_log_per_rank = false;
  };

  std::vector<Factor> factors;

  [[nodiscard]] double operator()(const Variables& variables) const;
  /// To follow a coefficient, as "*n/p".
  [[nodiscard]] std::string text() const;
  /// How far-fetched it is: 0 for a constant, 2 for n/p.
  [[nodiscard]] double complexity() const;
};

/// Those that algorithms commonly have, the simplest first. "p" is the rank count.
[[nodiscard]] std::vector<Term> candidate_terms(const std::vector<std::string>& names);

}  // namespace bsp::detail
