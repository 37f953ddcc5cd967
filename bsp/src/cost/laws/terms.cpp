#include "cost/laws/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_terms = 2000;

struct Factor {
  std::string text;
  double complexity;
  /// The power of its variable with which it grows in the long run.
  double power = 0;
};

std::vector<Factor> factors_of_p() {
  std::vector<Factor> factors{{"", 0},
                              {"/p", 1, -1},
                              {"*p", 1.2, 1},
                              {"*(p - 1)", 1.2, 1},
                              {"/sqrt(p)", 1.5, -0.5},
                              {"*sqrt(p)", 2, 0.5},
                              {"/p^(2/3)", 1.5, -2.0 / 3},
                              {"/p^(1/3)", 2, -1.0 / 3},
                              {"*p^(1/3)", 2.2, 1.0 / 3},
                              {"*p^(2/3)", 3, 2.0 / 3},
                              {"/p^1.5", 3.5, -1.5},
                              {"/p^2", 2.5, -2},
                              {"*p^2", 3, 2},
                              {"*p*(p - 1)", 3, 2},
                              {"*(p - 1)/p", 2},
                              {"*(p - 1)/p^2", 2, -1},
                              {"*log2(p)", 1.5},
                              {"*ceil(log2(p))", 1.8},
                              {"*log2(p)^2", 3.5},
                              {"*log2(p)/p", 3, -1},
                              {"*log2(p)*p", 3.5, 1}};
  for (const int d : {2, 3}) {
    const double side = 1.0 / d;
    for (int axis = 1; axis <= d; ++axis) {
      const std::string extent = fmt::format("extent(p, {}, {})", d, axis);
      factors.insert(factors.end(), {{"*" + extent, 2.5, side},
                                     {"/" + extent, 2.5, -side},
                                     {fmt::format("*({} - 1)", extent), 2.7, side},
                                     {fmt::format("*(1 - 1/{})/p", extent), 3, -1}});
      if (d == 3) factors.push_back({fmt::format("*{}/p", extent), 2.7, side - 1});
    }
    for (const char* name : {"surface", "shared_surface", "periodic_surface"})
      factors.push_back({fmt::format("*{}(p, {})", name, d), 2, side - 1});
    for (const char* name : {"face_neighbours", "neighbours"})
      factors.push_back({fmt::format("*{}(p, {})", name, d), 1.4});
  }
  factors.insert(factors.end(),
                 {{"*(extent(p, 2, 1) + extent(p, 2, 2) - 2)", 2.5, 0.5},
                  {"*(extent(p, 3, 1) + extent(p, 3, 2) + extent(p, 3, 3) - 3)", 3, 1.0 / 3}});
  return factors;
}

std::vector<Factor> factors_of_size(const std::string& name, bool has_p) {
  std::vector<Factor> factors{{"", 0},
                              {"*{0}", 1, 1},
                              {"*{0}^2", 1.2, 2},
                              {"*{0}^3", 1.4, 3},
                              {"*{0}^4", 3, 4},
                              {"*sqrt({0})", 1.8, 0.5},
                              {"*{0}^1.5", 2.7, 1.5},
                              {"*{0}^(1/3)", 2.2, 1.0 / 3},
                              {"*{0}^(2/3)", 1.8, 2.0 / 3},
                              {"*{0}^(4/3)", 3.2, 4.0 / 3},
                              {"/{0}", 3, -1},
                              {"*log2({0})", 1.5},
                              {"*ceil(log2({0}))", 2},
                              {"*floor(log2({0}))", 2.2},
                              {"*{0}*log2({0})", 2.2, 1},
                              {"*{0}^2*log2({0})", 2.7, 2},
                              {"*{0}^3*log2({0})", 2.7, 3}};
  if (has_p) factors.push_back({"*{0}*log2({0}/p)", 2.7, 1});
  for (Factor& factor : factors) factor.text = fmt::format(fmt::runtime(factor.text), name);
  return factors;
}

/// Terms that are no product of a function of p and one of the size: the largest block when the
/// ranks do not divide the size, and the number of times that a block can be halved.
std::vector<Factor> functions_of_both(const std::string& name) {
  const auto side = [&](int d, int axis) {
    return fmt::format("*ceil({}/extent(p, {}, {}))", name, d, axis);
  };
  return {{fmt::format("*ceil({}/p)", name), 2},
          {fmt::format("*ceil({0}/p)*{0}", name), 2.5},
          {fmt::format("*ceil({0}/p)*{0}^2", name), 2.7},
          {side(2, 1) + side(2, 2), 2.5},
          {side(2, 1) + side(2, 2) + "*" + name, 3},
          {side(3, 1) + side(3, 2) + side(3, 3), 2.7},
          {fmt::format("*log2({}/p)", name), 2},
          {fmt::format("*log2({}/extent(p, 2, 1))", name), 2.5},
          {fmt::format("*log2({}/extent(p, 3, 1))", name), 2.5}};
}

/// A factor alone, as a Term with one text.
Term evaluated(const Factor& factor, std::span<const Variables> points) {
  const Formula formula("1" + factor.text);
  Term term{{factor.text}, factor.complexity, {}, formula.variable_names()};
  for (const Variables& point : points) term.values.push_back(formula(point));
  return term;
}

void multiply(Term& term, std::size_t variable, const Term& factor) {
  term.factors[variable] = factor.factors[0];
  term.complexity += factor.complexity;
  std::ranges::transform(term.values, factor.values, term.values.begin(), std::multiplies{});
  term.variables.insert(term.variables.end(), factor.variables.begin(), factor.variables.end());
}

/// Whether the product is a power of a rank's part of a line, a square or a cube.
bool is_power_of_local_size(double power_of_size, double power_of_p) {
  return power_of_p < 0 &&
         std::ranges::any_of(
             std::array{1, 2, 3},
             [&](int d) { return std::abs(power_of_size + (d * power_of_p)) < 1e-9; });
}

}  // namespace

std::string Term::text() const {
  std::string text;
  for (std::size_t i = 1; i <= factors.size(); ++i) text += factors[i % factors.size()];
  return text;
}

std::vector<Term> common_terms(const std::vector<std::string>& names,
                               std::span<const Variables> points) {
  const bool has_p = !names.empty() && names[0] == "p";
  const Term one{std::vector<std::string>(names.size()), 0, std::vector(points.size(), 1.0)};
  // Each with the power of p in it.
  std::vector<std::pair<Term, double>> products{{one, 0}};
  for (std::size_t variable = 0; variable < names.size(); ++variable) {
    const bool is_p = has_p && variable == 0;
    std::vector<std::pair<Term, double>> longer;
    for (const Factor& factor : is_p ? factors_of_p() : factors_of_size(names[variable], has_p)) {
      const Term alone = evaluated(factor, points);
      for (auto [term, power_of_p] : products) {
        multiply(term, variable, alone);
        if (is_power_of_local_size(factor.power, power_of_p)) term.complexity -= 0.7;
        longer.emplace_back(std::move(term), is_p ? factor.power : power_of_p);
      }
    }
    if (has_p && !is_p) {
      for (const Factor& factor : functions_of_both(names[variable]))
        multiply(longer.emplace_back(one, 0).first, variable, evaluated(factor, points));
    }
    std::ranges::stable_sort(longer, {}, [](const auto& item) { return item.first.complexity; });
    longer.resize(std::min(longer.size(), most_terms));
    products = std::move(longer);
  }
  std::vector<Term> terms;
  terms.reserve(products.size());
  for (auto& [term, power_of_p] : products) terms.push_back(std::move(term));
  return terms;
}

std::vector<Term> terms_with(const SuggestedFactor& factor, std::span<const Term> terms,
                             std::span<const Variables> points) {
  // The factor holds a number that was read off the values, so it costs as much as two terms.
  constexpr double complexity = 4;
  const Term alone = evaluated({factor.text, complexity}, points);
  std::vector<Term> products;
  for (const Term& term : terms) {
    if (term.complexity <= 2 && term.factors[factor.variable].empty())
      multiply(products.emplace_back(term), factor.variable, alone);
  }
  return products;
}

}  // namespace bsp::detail
