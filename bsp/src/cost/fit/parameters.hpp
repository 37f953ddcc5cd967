#pragma once

#include <cmath>
#include <span>
#include <string>
#include <vector>

#include <bsp/cost/formula.hpp>

// Turns the parameters of several runs into the variables of a fit.

namespace bsp::detail {

/// The parameters, renamed where necessary to identifiers that are valid and free in a formula.
[[nodiscard]] Variables as_variables(const Variables& parameters);

/// Throws FileError unless a ledger has all the variables of the first one.
void require_variables(const Variables& variables, const std::string& path, const Variables& first,
                       const std::string& first_path);

/// The names among p and the parameters that vary, and are not determined by the names chosen
/// before them. Each point must have all the variables of the first.
[[nodiscard]] std::vector<std::string> independent_variables(std::span<const Variables> points);

/// Whether the work per rank is closer to constant (weak scaling) than to falling as 1 / p, when p
/// grows by `p_factor`.
[[nodiscard]] inline bool grows_with_p(double work_on_few, double work_on_many, double p_factor) {
  return work_on_many * std::sqrt(p_factor) > work_on_few;
}

/// Whether an amount for one rank has hardly fallen, at the same parameters. These are then the
/// sizes of a rank's part.
[[nodiscard]] inline bool is_constant_per_rank(double on_few, double on_many, double p_factor) {
  return p_factor > 1 && on_many > on_few * std::pow(p_factor, -0.15);
}

}  // namespace bsp::detail
