#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>

// How the parameters of several runs relate.

namespace bsp::detail {

/// With names that a formula can hold.
[[nodiscard]] Variables as_variables(const Variables& parameters);

/// Throws FileError unless a ledger has all the variables of the first one.
void require_variables(const Variables& variables, const std::string& path, const Variables& first,
                       const std::string& first_path);

/// Those of p and the parameters that vary, and not only along with the ones before them. Each
/// point has all the variables of the first.
[[nodiscard]] std::vector<std::string> independent_variables(std::span<const Variables> points);

/// Whether a rank's work stays nearer to the same than to falling as 1 / p.
[[nodiscard]] inline bool grows_with_p(double work_on_few, double work_on_many, double p_factor) {
  return work_on_many * std::sqrt(p_factor) > work_on_few;
}

}  // namespace bsp::detail
