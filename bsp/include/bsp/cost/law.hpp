#pragma once

#include <vector>

#include <bsp/cost/formula.hpp>

namespace bsp {

/// How one quantity of a program depends on p and the parameters (docs/scaling.md).
///
///     const bsp::Law& flops = model.parts[0].laws.at("W");
///     if (flops.is_exact) std::cout << flops.formula.text() << '\n';
struct Law {
  /// The likeliest law, from which a figure's value comes. Default: 0.
  Formula formula{};
  /// Other formulas that the runs cannot tell from it, but that differ beyond them.
  std::vector<Formula> rivals{};
  /// The root mean square of the relative error at the largest runs, when the formula's
  /// coefficients come from the smaller ones alone.
  double error = 0;
  /// Whether the formula gives the value of every run, with fewer terms than that needs by chance.
  bool is_exact = false;
};

}  // namespace bsp
