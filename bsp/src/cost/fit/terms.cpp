#include "cost/fit/terms.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_candidate_terms = 1500;

std::vector<Term::Factor> factors_of(const std::string& name, bool has_p) {
  std::vector<Term::Factor> factors;
  const auto powers = name == "p" ? std::vector{0.0, -1.0, 1.0, -0.5, 0.5, -2.0, 2.0, -1.5}
                                  : std::vector{0.0, 1.0, 0.5, 2.0, 3.0, 1.5};
  for (const double power : powers) {
    factors.push_back({name, power});
    if (std::abs(power) > 1 || power == 0.5 || power == -0.5) continue;
    factors.push_back({name, power, true});
    if (has_p && name != "p" && power == 1) factors.push_back({name, power, true, true});
  }
  return factors;
}

}  // namespace

double Term::operator()(const Variables& variables) const {
  double product = 1;
  for (const auto& [name, power, has_log, is_log_per_rank] : factors) {
    const double value = variables.at(name);
    product *= std::pow(value, power);
    if (has_log) product *= std::log2(is_log_per_rank ? value / variables.at("p") : value);
  }
  return product;
}

std::string Term::text() const {
  std::string above;
  std::string below;
  for (const auto& [name, power, has_log, is_log_per_rank] : factors) {
    const double size = std::abs(power);
    std::string base = fmt::format("{}^{}", name, size);
    if (size == 1) base = name;
    if (size == 0.5) base = "sqrt(" + name + ")";
    if (power > 0) above += "*" + base;
    if (power < 0) below += "/" + base;
    if (has_log) above += fmt::format("*log2({}{})", name, is_log_per_rank ? "/p" : "");
  }
  return above + below;
}

double Term::complexity() const {
  double sum = 0;
  for (const Factor& factor : factors) {
    const double size = std::abs(factor.power);
    sum += (size == 0.5 ? 1.5 : size) + (size == 1.5 ? 1.5 : 0) + (factor.has_log ? 1.5 : 0);
  }
  return sum;
}

std::vector<Term> candidate_terms(const std::vector<std::string>& names) {
  const bool has_p = std::ranges::count(names, "p") > 0;
  std::vector<Term> terms(1);
  for (const std::string& name : names) {
    std::vector<Term> longer;
    for (const Term& term : terms) {
      for (const Term::Factor& factor : factors_of(name, has_p))
        longer.emplace_back(term).factors.push_back(factor);
    }
    std::ranges::stable_sort(longer, {}, &Term::complexity);
    longer.resize(std::min(longer.size(), most_candidate_terms));
    terms = std::move(longer);
  }
  return terms;
}

}  // namespace bsp::detail
