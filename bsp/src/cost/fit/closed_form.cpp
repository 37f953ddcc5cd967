#include "cost/fit/closed_form.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <fmt/format.h>

#include "cost/fit/terms.hpp"

namespace bsp::detail {
namespace {

constexpr int most_terms = 3;
constexpr std::size_t beam_width = 24;
/// A relative error below this is due to floating-point rounding.
constexpr double exact_error = 1e-7;
/// The relative error to expect in counts, since programs round sizes to whole elements.
constexpr double count_noise = 1e-3;

/// How strongly the search prefers simple formulas.
struct ComplexityPenalty {
  /// The noise floor: a relative error below this gives a fit little further advantage.
  double noise;
  /// The factors by which the error must fall to justify a unit of complexity, and a further term.
  double gain_per_complexity;
  double gain_per_term;
};

constexpr ComplexityPenalty trust_in_counts{count_noise / 10, 1.12, 1.6};
/// Times are noisy, and a steep term that only fits the noise would dominate an extrapolation.
constexpr ComplexityPenalty trust_in_times{0.15, 1.3, 1.5};

using Small = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, most_terms, most_terms>;
using Coefficients = Eigen::Matrix<double, Eigen::Dynamic, 1, 0, most_terms, 1>;

struct Fit {
  std::vector<int> columns;
  Coefficients coefficients;
  double error = std::numeric_limits<double>::infinity();
  double score = std::numeric_limits<double>::infinity();
};

/// Least squares of the relative error, on a small subset of the candidate terms at a time.
class Regression {
 public:
  Regression(std::span<const Observation> observations, const std::vector<Term>& terms)
      : design_(observations.size(), terms.size()), target_(observations.size()) {
    // An observation of zero has no relative error, so it is weighted like the smallest other one.
    double least = std::numeric_limits<double>::infinity();
    for (const Observation& observation : observations) {
      if (observation.value > 0) least = std::min(least, observation.value);
    }
    for (Eigen::Index row = 0; row < design_.rows(); ++row) {
      const auto& [variables, value] = observations[row];
      const double weight = 1 / std::max(value, least);
      target_[row] = value * weight;
      for (Eigen::Index column = 0; column < design_.cols(); ++column)
        design_(row, column) = terms[column](variables) * weight;
    }
    scales_ = design_.colwise().norm().cwiseMax(std::numeric_limits<double>::min());
    design_.array().rowwise() /= scales_.array();
  }

  /// The fit's error is that of leave-one-out cross-validation, computed from the leverages without
  /// refitting.
  [[nodiscard]] Fit fit(std::vector<int> columns) const {
    const auto count = std::ssize(columns);
    Small gram(count, count);
    Coefficients moments(count);
    for (Eigen::Index i = 0; i < count; ++i) {
      moments[i] = design_.col(columns[i]).dot(target_);
      for (Eigen::Index j = 0; j <= i; ++j)
        gram(i, j) = gram(j, i) = design_.col(columns[i]).dot(design_.col(columns[j]));
    }
    const Eigen::LDLT<Small> solver(gram);
    if (!(solver.vectorD().minCoeff() > 1e-11)) return {};
    Fit result{std::move(columns), solver.solve(moments)};
    double squares = 0;
    Coefficients point(count);
    for (Eigen::Index row = 0; row < design_.rows(); ++row) {
      for (Eigen::Index i = 0; i < count; ++i) point[i] = design_(row, result.columns[i]);
      const double freedom = 1 - point.dot(solver.solve(point));
      if (freedom < 1e-9) return {};
      squares += std::pow((target_[row] - point.dot(result.coefficients)) / freedom, 2);
    }
    result.error = std::sqrt(squares / static_cast<double>(design_.rows()));
    for (Eigen::Index i = 0; i < count; ++i) result.coefficients[i] /= scales_[result.columns[i]];
    return result;
  }

 private:
  Eigen::MatrixXd design_;
  Eigen::VectorXd target_;
  Eigen::RowVectorXd scales_;
};

FittedFormula formula_of(const Fit& fit, const std::vector<Term>& terms) {
  std::vector<std::pair<double, std::string>> parts;
  parts.reserve(fit.columns.size());
  for (Eigen::Index i = 0; i < fit.coefficients.size(); ++i)
    parts.emplace_back(fit.coefficients[i], terms[fit.columns[i]].text());
  std::ranges::stable_partition(parts, [](const auto& part) { return part.first >= 0; });
  std::string text;
  for (const auto& [coefficient, factors] : parts) {
    std::string product =
        fmt::format("{:.{}g}", std::abs(coefficient), fit.error < count_noise ? 7 : 4) + factors;
    if (product.starts_with("1*")) product.erase(0, 2);
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    text += product;
  }
  return {Formula(text), fit.error < exact_error ? 0 : fit.error};
}

/// A beam search for the sum of terms with the best trade-off between error and complexity.
class Search {
 public:
  Search(std::span<const Observation> observations, const std::vector<std::string>& names,
         bool is_timed)
      : is_timed_(is_timed),
        term_limit_(std::clamp<int>(static_cast<int>(observations.size()) - 2, 1,
                                    is_timed ? 2 : most_terms)),
        terms_(candidate_terms(names)),
        regression_(observations, terms_) {
    // The points at which `is_plausible` tests a fit: the largest values, with each variable in
    // turn, and then all together, scaled far beyond them.
    Variables largest;
    for (const Observation& observation : observations) {
      for (const std::string& name : names)
        largest[name] = std::max(largest[name], observation.variables.at(name));
    }
    Variables all_far = largest;
    for (const std::string& name : names)
      far_points_.emplace_back(largest)[name] = all_far[name] *= name == "p" ? 64 : 1024;
    far_points_.push_back(all_far);
  }

  [[nodiscard]] FittedFormula run() const {
    Fit best;
    std::vector<Fit> beam(1);
    const ComplexityPenalty& trust = is_timed_ ? trust_in_times : trust_in_counts;
    for (int count = 1; count <= term_limit_ && best.error >= count_noise; ++count) {
      beam = extend(beam, trust);
      const auto plausible =
          std::ranges::find_if(beam, [&](const Fit& fit) { return is_plausible(fit); });
      if (plausible != beam.end() && plausible->score < best.score) best = *plausible;
      beam.resize(std::min(beam.size(), count == 1 ? 4 * beam_width : beam_width));
    }
    return formula_of(best.columns.empty() ? regression_.fit({0}) : best, terms_);
  }

 private:
  /// Extends each fit in `beam` by each candidate term, and sorts the results with the best first.
  [[nodiscard]] std::vector<Fit> extend(const std::vector<Fit>& beam,
                                        const ComplexityPenalty& trust) const {
    std::set<std::vector<int>> seen;
    std::vector<Fit> longer;
    for (const Fit& shorter : beam) {
      for (int column = 0; column < std::ssize(terms_); ++column) {
        std::vector<int> columns = shorter.columns;
        columns.insert(std::ranges::lower_bound(columns, column), column);
        if (!seen.insert(columns).second) continue;
        Fit fit = regression_.fit(std::move(columns));
        if (!std::isfinite(fit.error)) continue;
        fit.score =
            std::hypot(fit.error, trust.noise) * std::pow(trust.gain_per_term, fit.columns.size());
        for (const int used : fit.columns)
          fit.score *= std::pow(trust.gain_per_complexity, terms_[used].complexity());
        longer.push_back(std::move(fit));
      }
    }
    std::ranges::stable_sort(longer, {}, &Fit::score);
    return longer;
  }

  /// A count must stay positive far beyond the data, and a time must have no negative coefficient.
  [[nodiscard]] bool is_plausible(const Fit& fit) const {
    if (fit.coefficients.minCoeff() >= 0) return true;
    if (is_timed_) return false;
    return std::ranges::all_of(far_points_, [&](const Variables& point) {
      double sum = 0;
      for (Eigen::Index i = 0; i < fit.coefficients.size(); ++i)
        sum += fit.coefficients[i] * terms_[fit.columns[i]](point);
      return sum > 0;
    });
  }

  bool is_timed_;
  int term_limit_;
  std::vector<Term> terms_;
  Regression regression_;
  std::vector<Variables> far_points_;
};

}  // namespace

FittedFormula find_closed_form(std::span<const Observation> observations,
                               const std::vector<std::string>& names, bool is_timed) {
  const double first = observations[0].value;
  if (std::ranges::all_of(observations, [&](const Observation& each) {
        return std::abs(each.value - first) <= exact_error * first;
      }))
    return {Formula(fmt::format("{:.10g}", first)), 0};
  FittedFormula whole = Search(observations, names, is_timed).run();
  if (is_timed || whole.error < count_noise) return whole;

  // Small rank counts often follow another law, as when no rank has a neighbour on every side. So
  // try a separate formula for the larger ones.
  std::set<double> rank_counts;
  for (const Observation& observation : observations)
    rank_counts.insert(observation.variables.at("p"));
  FittedFormula best = whole;
  for (; rank_counts.size() > 3 && best.error >= count_noise;
       rank_counts.erase(rank_counts.begin())) {
    const double least = *std::next(rank_counts.begin());
    std::vector<Observation> large;
    std::ranges::copy_if(observations, std::back_inserter(large),
                         [&](const Observation& each) { return each.variables.at("p") >= least; });
    const bool is_zero =
        std::ranges::all_of(large, [](const Observation& each) { return each.value == 0; });
    const FittedFormula tail = is_zero ? FittedFormula{} : Search(large, names, false).run();
    if (tail.error < best.error / 2)
      best = {Formula(fmt::format("p >= {} ? {} : {}", least, tail.formula.text(),
                                  whole.formula.text())),
              tail.error};
  }
  return best;
}

std::optional<FittedFormula> fit_multiples(std::span<const Observation> observations,
                                           const std::vector<std::string>& names) {
  std::vector<Term> terms;
  terms.reserve(names.size());
  for (const std::string& name : names) terms.push_back({{{name, 1}}});
  const Regression regression(observations, terms);
  Fit best;
  for (unsigned subset = 1; subset < 1U << names.size(); ++subset) {
    std::vector<int> columns;
    for (int column = 0; column < std::ssize(names); ++column) {
      if ((subset >> column & 1) != 0) columns.push_back(column);
    }
    const Fit fit = regression.fit(columns);
    if (fit.error < best.error && fit.coefficients.minCoeff() > 0) best = fit;
  }
  if (best.columns.empty()) return std::nullopt;
  return formula_of(best, terms);
}

}  // namespace bsp::detail
