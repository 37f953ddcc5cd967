#include "cost/laws/terms.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_terms = 2000;
/// Over the usual reach of a prediction a logarithm grows about as this power does.
constexpr double power_of_a_logarithm = 0.15;

struct Factor {
  std::string text;
  double complexity;
  /// The power of its variable with which it grows in the long run.
  double power = 0;
  /// Those of the process grid that it refers to, if any.
  int grid_dimensions = 0;

  /// Whether it grows with the logarithm of its variable. That of a rank's part does not.
  [[nodiscard]] bool has_logarithm() const {
    const auto has = [&](const char* part) { return text.find(part) != std::string::npos; };
    return has("log2") && !has("/p)") && !has("/extent") && !has("2^");
  }
};

std::vector<Factor> factors_of_p() {
  std::vector<Factor> factors{{"", 0},
                              {"/p", 1, -1},
                              {"*p", 1.2, 1},
                              {"*(p - 1)", 0.6, 1},
                              {"/sqrt(p)", 1.5, -0.5},
                              {"*sqrt(p)", 1.5, 0.5},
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
    const auto first = std::ssize(factors);
    factors.push_back({fmt::format("*log2(extent(p, {}, 1))", d), 2.3});
    // A grid that was coarsened until a block has one point along the longest axis, and gathered.
    for (const char* others : {"", "*(p - 1)/p"})
      factors.push_back({fmt::format("*extent(p, {0}, 1)^{0}{1}", d, others), 3, 1});
    for (int axis = 1; axis <= d; ++axis) {
      const std::string extent = fmt::format("extent(p, {}, {})", d, axis);
      factors.insert(factors.end(), {{"*" + extent, d + 0.5, side},
                                     {"/" + extent, d + 0.5, -side},
                                     {fmt::format("*({} - 1)", extent), d + 0.7, side},
                                     {fmt::format("*(1 - 1/{})/p", extent), 3, -1}});
      if (d == 3) factors.push_back({fmt::format("*{}/p", extent), 2.7, side - 1});
    }
    for (const char* name : {"surface", "shared_surface", "periodic_surface"})
      factors.push_back({fmt::format("*{}(p, {})", name, d), 2, side - 1});
    for (const char* name : {"face_neighbours", "neighbours"})
      factors.push_back({fmt::format("*{}(p, {})", name, d), 2});
    for (Factor& factor : factors | std::views::drop(first)) factor.grid_dimensions = d;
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
  // What is left of the size when it has been halved down to a fixed range, as on a coarsest level.
  for (const char* power : {"", "^2", "^3"})
    factors.push_back({std::string("*({0}/2^floor(log2({0})))") + power, 3.5});
  if (has_p) factors.push_back({"*{0}*log2({0}/p)", 2.7, 1});
  for (Factor& factor : factors) factor.text = fmt::format(fmt::runtime(factor.text), name);
  return factors;
}

/// Terms that are no product of a function of p and one of the size: the largest block when the
/// ranks do not divide the size, a block or a face with its ghosts, and the number of times that a
/// block can be halved.
std::vector<Factor> functions_of_both(const FitVariable& size) {
  const std::string& name = size.name;
  const auto side = [&](int d, int axis) {
    return fmt::format("*ceil({}/extent(p, {}, {}))", name, d, axis);
  };
  const auto padded = [&](int d, int axis) {
    return fmt::format("*({}/extent(p, {}, {}) + 2)", name, d, axis);
  };
  // Here a power is that of p in weak scaling.
  const auto power = [&](double of_size, double of_p) { return (of_size / size.dimension) + of_p; };
  return {{fmt::format("*ceil({}/p)", name), 2, power(1, -1)},
          {fmt::format("*ceil({0}/p)*{0}", name), 2.5, power(2, -1)},
          {fmt::format("*ceil({0}/p)*{0}^2", name), 2.7, power(3, -1)},
          {side(2, 1), 2.7, power(1, -0.5)},
          {side(2, 2), 2.7, power(1, -0.5)},
          {side(2, 1) + side(2, 2), 2.5, power(2, -1)},
          {side(2, 1) + side(2, 2) + "*" + name, 3, power(3, -1)},
          {side(3, 1) + side(3, 2) + side(3, 3), 2.7, power(3, -1)},
          {padded(2, 1) + padded(2, 2), 2.7, power(2, -1)},
          {padded(3, 1) + padded(3, 2), 3, power(2, -2.0 / 3)},
          {padded(3, 1) + padded(3, 3), 3, power(2, -2.0 / 3)},
          {padded(3, 2) + padded(3, 3), 3, power(2, -2.0 / 3)},
          {padded(3, 1) + padded(3, 2) + padded(3, 3), 2.7, power(3, -1)},
          {fmt::format("*log2({}/p)", name), 2},
          {fmt::format("*log2({}/extent(p, 2, 1))", name), 2.5},
          {fmt::format("*log2({}/extent(p, 3, 1))", name), 2.5}};
}

/// A factor alone, as a Term with one text.
Term evaluated(const Factor& factor, double dimension, std::span<const Variables> points) {
  const Formula formula("1" + factor.text);
  Term term{{factor.text},
            factor.complexity,
            {},
            formula.variable_names(),
            (factor.power / dimension) + (factor.has_logarithm() ? power_of_a_logarithm : 0)};
  for (const Variables& point : points) term.values.push_back(formula(point));
  return term;
}

void multiply(Term& term, std::size_t variable, const Term& factor) {
  term.factors[variable] = factor.factors[0];
  term.complexity += factor.complexity;
  term.weak_growth += factor.weak_growth;
  std::ranges::transform(term.values, factor.values, term.values.begin(), std::multiplies{});
  term.variables.insert(term.variables.end(), factor.variables.begin(), factor.variables.end());
}

/// What a product of a factor of p and one of the size is more complex than the two.
double complexity_of_pair(const Factor& of_p, const Factor& of_size, double dimension) {
  // A power of a rank's part of a line, a square or a cube is what local work depends on.
  const bool is_local =
      of_p.power < 0 &&
      std::ranges::any_of(
          std::array{1, 2, 3},
          [&](int d) { return std::abs(of_size.power + (d * of_p.power)) < 1e-9; });
  const bool is_weakly_constant =
      of_p.power < 0 && std::abs(of_size.power + (dimension * of_p.power)) < 1e-9;
  const bool is_part_of_the_work =
      is_weakly_constant && of_p.text == "/p" && of_size.text.find("log") == std::string::npos;
  const bool has_too_many_axes = dimension > 1.5 && of_p.grid_dimensions > dimension + 0.5;
  const bool outgrows_the_work = of_size.power > dimension + 0.1;
  return (is_local ? -0.4 : 0) + (is_weakly_constant ? -0.6 : 0) + (is_part_of_the_work ? -1 : 0) +
         (has_too_many_axes ? 2 : 0) + (outgrows_the_work ? 2 : 0);
}

/// Two values are enough for a number of time steps only because it counts in proportion. At 2 and
/// 4, for one, three kinds of logarithm would fit as well, and outvote that.
double complexity_of_iterations(const FitVariable& variable, const Factor& factor) {
  const bool is_plain = factor.text.empty() || factor.text == "*" + variable.name;
  return variable.is_iteration_count && !is_plain ? 2 : 0;
}

}  // namespace

std::string Term::text() const {
  std::string text;
  for (std::size_t i = 1; i <= factors.size(); ++i) text += factors[i % factors.size()];
  return text;
}

std::vector<Term> common_terms(std::span<const FitVariable> variables,
                               std::span<const Variables> points) {
  const bool has_p = !variables.empty() && variables[0].name == "p";
  const Term one{std::vector<std::string>(variables.size()), 0, std::vector(points.size(), 1.0)};
  const Factor none{"", 0};
  // Each with its factor of p.
  std::vector<std::pair<Term, Factor>> products{{one, none}};
  for (std::size_t variable = 0; variable < variables.size(); ++variable) {
    const auto& [name, dimension, is_per_rank, is_iteration_count] = variables[variable];
    const bool is_p = name == "p";
    std::vector<std::pair<Term, Factor>> longer;
    for (const Factor& factor :
         is_p ? factors_of_p() : factors_of_size(name, has_p && !is_per_rank)) {
      Term alone = evaluated(factor, dimension, points);
      alone.complexity += complexity_of_iterations(variables[variable], factor);
      if (is_per_rank) alone.weak_growth = std::max(0.0, alone.weak_growth - 1);
      for (auto [term, of_p] : products) {
        multiply(term, variable, alone);
        term.complexity += is_per_rank ? 0 : complexity_of_pair(of_p, factor, dimension);
        longer.emplace_back(std::move(term), is_p ? factor : of_p);
      }
    }
    for (const Factor& factor : has_p && !is_p && !is_per_rank
                                    ? functions_of_both(variables[variable])
                                    : std::vector<Factor>())
      multiply(longer.emplace_back(one, none).first, variable, evaluated(factor, 1, points));
    std::ranges::stable_sort(longer, {}, [](const auto& item) { return item.first.complexity; });
    longer.resize(std::min(longer.size(), most_terms));
    products = std::move(longer);
  }
  std::vector<Term> terms;
  terms.reserve(products.size());
  for (auto& [term, of_p] : products) terms.push_back(std::move(term));
  return terms;
}

std::vector<Term> terms_with(const SuggestedFactor& factor, std::span<const Term> terms,
                             std::span<const Variables> points) {
  // The factor holds a number that was read off the values, so it costs as much as two terms.
  constexpr double complexity = 4;
  const Term alone = evaluated({factor.text, complexity}, 1, points);
  std::vector<Term> products;
  for (const Term& term : terms) {
    if (term.complexity <= 2 && term.factors[factor.variable].empty())
      multiply(products.emplace_back(term), factor.variable, alone);
  }
  return products;
}

}  // namespace bsp::detail
