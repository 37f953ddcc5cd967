#include "cost/laws/candidates.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>

#include <Eigen/QR>
#include <fmt/format.h>

#include "cost/laws/subset_search.hpp"

namespace bsp::detail {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A law that strays by this fraction explains nothing.
constexpr double useless_deviation = 0.3;
/// A smaller deviation earns no more trust: in a time it is luck, and a count may owe it to a term
/// that will never matter. These are fractions of how much the values vary, so that a large
/// constant hides nothing.
constexpr double least_deviation_of_times = 0.09;
constexpr double least_deviation_of_counts = 3e-3;
constexpr double deviation_of_exact_laws = 1e-4;
constexpr double rounding_error = 1e-9;

/// Each value of a variable weighs this much more than the one below, being nearer to the runs that
/// will be asked about. The first variable is p, whose largest values leave a rank the least data.
constexpr double weight_of_a_first_level = 1.15;
constexpr double weight_of_a_further_level = 1.3;
/// What the residuals that belong to no single variable count. They are far from independent.
constexpr double weight_of_the_rest = 0.2;

/// These are added to a score.
constexpr double price_of_a_term = 1.5;
constexpr double price_of_a_minus = 1.5;
constexpr double price_of_a_skipped_level = 3;
/// For each power of p by which a term grows in weak scaling. Programs are written to avoid such
/// terms, and one that was fitted to noise would swamp all others far out.
constexpr double price_of_weak_growth = 3;
/// Likewise for a term that shrinks, unless the law is exact: it would leave out a cost that stays.
constexpr double price_of_weak_decay = 3;
/// In a law that only comes close to a count, a rare term most likely mimics an irregularity.
constexpr double complexity_factor_of_inexact_counts = 1.5;
/// For an exact law's coefficient that is no short fraction, and so may be a coincidence.
constexpr double price_of_an_odd_number = 5;
constexpr double price_of_being_inexact = 3;

/// The nearest number with the fewest digits that is within rounding error of `number`.
double tidied(double number, double tolerance) {
  for (int digits = 1; digits < 12; ++digits) {
    const double rounded = std::stod(fmt::format("{:.{}g}", number, digits));
    if (std::abs(rounded - number) <= tolerance * std::abs(number)) return rounded;
  }
  return number;
}

bool is_short_fraction(double number) {
  return std::ranges::any_of(std::array{1, 3, 7, 9, 8, 64}, [&](int denominator) {
    const double whole = number * denominator;
    return std::abs(std::stod(fmt::format("{:.4g}", whole)) / whole - 1) < rounding_error;
  });
}

class Judge {
 public:
  Judge(const Evidence& evidence, std::span<const Term* const> terms)
      : evidence_(evidence), terms_(terms), rows_by_level_(evidence.skipped_levels.size()) {
    const auto count = std::ssize(evidence.samples);
    for (Index row = 0; row < count; ++row) {
      for (std::size_t variable = 0; variable < rows_by_level_.size(); ++variable)
        rows_by_level_[variable][evidence.samples[row].levels[variable]].push_back(row);
    }
    nearness_ = row_nearness();
    const VectorXd weights = row_weights();
    problem_ = {MatrixXd(count, terms.size()), VectorXd(count), VectorXd(terms.size()),
                is_count() ? 3 : HUGE_VAL,
                std::min(evidence.most_terms, std::max(static_cast<int>(count) - 1, 1))};
    for (Index row = 0; row < count; ++row) {
      const Sample& sample = evidence.samples[row];
      problem_.wanted[row] = weights[row] * sample.value;
      for (Index column = 0; column < std::ssize(terms); ++column)
        problem_.columns(row, column) = weights[row] * terms[column]->values[sample.point];
    }
    double freedom = 1;
    for (const auto& levels : rows_by_level_) freedom += static_cast<double>(levels.size()) - 1;
    for (Index column = 0; column < std::ssize(terms); ++column)
      problem_.penalties[column] = std::exp(2 * price_of(*terms[column], false) / freedom);
  }

  [[nodiscard]] std::vector<Candidate> candidates() const {
    if (problem_.wanted.isZero(0)) {
      const std::vector<double> biases(rows_by_level_.size());
      return {{.score = misfit(problem_.wanted, biases, freedoms_left({}), least_deviation(true)),
               .is_exact = true}};
    }
    std::vector<Candidate> all;
    for (const Subset& subset : promising_subsets(problem_)) {
      if (std::optional<Candidate> candidate = judge(subset)) all.push_back(*std::move(candidate));
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_count() const { return evidence_.noise == Noise::none; }

  /// With p alone there is no telling how ranks and work go together. With a size alone, only a
  /// term that outgrows the work is unlikely.
  [[nodiscard]] double excess_growth_of(const Term& term) const {
    if (rows_by_level_.size() > 1) return term.weak_growth;
    return std::ranges::count(term.variables, "p") > 0 ? 0 : std::max(0.0, term.weak_growth - 1);
  }

  [[nodiscard]] double price_of(const Term& term, bool is_plainly_exact) const {
    const double growth = excess_growth_of(term);
    const double for_growth = price_of_weak_growth * std::max(0.0, growth);
    if (is_plainly_exact) return price_of_a_term + term.complexity + (0.2 * for_growth);
    const double price = price_of_a_term + (price_of_weak_decay * std::max(0.0, -growth));
    return price + (is_count()
                        ? (complexity_factor_of_inexact_counts * term.complexity) + for_growth
                        : term.complexity + (2 * for_growth));
  }

  [[nodiscard]] double least_deviation(bool is_exact) const {
    const auto [least, most] =
        std::ranges::minmax(evidence_.samples | std::views::transform(&Sample::value));
    const double variation = most > least ? 1 - (least / most) : 1;
    if (is_exact) return deviation_of_exact_laws * variation;
    return (is_count() ? least_deviation_of_counts : least_deviation_of_times) * variation;
  }

  /// How much each run counts, with a mean square of 1.
  [[nodiscard]] VectorXd row_nearness() const {
    VectorXd weights(evidence_.samples.size());
    for (Index row = 0; row < weights.size(); ++row) {
      const std::vector<int>& levels = evidence_.samples[row].levels;
      weights[row] =
          std::pow(weight_of_a_first_level, levels[0]) *
          std::pow(weight_of_a_further_level, std::reduce(levels.begin() + 1, levels.end()));
    }
    return weights * std::sqrt(static_cast<double>(weights.size())) / weights.norm();
  }

  /// Makes errors relative, and those of large runs count more.
  [[nodiscard]] VectorXd row_weights() const {
    std::vector<double> positive;
    for (const Sample& sample : evidence_.samples) {
      if (sample.value > 0) positive.push_back(sample.value);
    }
    VectorXd weights = nearness_;
    if (positive.empty()) return weights;
    std::ranges::sort(positive);
    // A short time is mostly noise.
    const double noise = is_count() ? 0 : 0.2 * positive[positive.size() / 2];
    for (Index row = 0; row < weights.size(); ++row)
      weights[row] /= std::max(evidence_.samples[row].value, positive[0]) + noise;
    return weights;
  }

  [[nodiscard]] static VectorXd solve(const MatrixXd& columns, const VectorXd& wanted) {
    const VectorXd scales = columns.colwise().norm().cwiseMax(1e-300).cwiseInverse();
    return (columns * scales.asDiagonal()).colPivHouseholderQr().solve(wanted).cwiseProduct(scales);
  }

  [[nodiscard]] std::optional<Candidate> judge(const Subset& subset) const {
    const MatrixXd columns = problem_.columns(Eigen::indexing::all, subset);
    const VectorXd coefficients = solve(columns, problem_.wanted);
    const VectorXd residuals = columns * coefficients - problem_.wanted;
    const bool hits_all = residuals.lpNorm<Eigen::Infinity>() < rounding_error;
    const auto minus_count = static_cast<double>((coefficients.array() < 0).count());
    // Large terms that nearly cancel are what any curve can be made of, and they part soon after.
    const bool cancels =
        (columns.cwiseAbs() * coefficients.cwiseAbs()).sum() > 2 * problem_.wanted.sum();
    if (minus_count > 0 && (!is_count() || (cancels && !hits_all))) return std::nullopt;

    const bool is_plainly_exact =
        hits_all && minus_count == 0 && evidence_.samples.size() == evidence_.full_count;
    Candidate candidate{.deviation = residuals.norm() / problem_.wanted.norm()};
    for (Index i = 0; i < coefficients.size(); ++i) {
      candidate.terms.push_back(terms_[subset[i]]);
      candidate.coefficients.push_back(coefficients[i]);
      candidate.score += price_of(*terms_[subset[i]], is_plainly_exact);
      if (hits_all && !is_short_fraction(coefficients[i]))
        candidate.score += price_of_an_odd_number;
    }
    const std::vector<double> freedoms = freedoms_left(candidate);
    std::vector<double> biases;
    candidate.error = extrapolation_error(columns, biases);
    candidate.is_exact =
        hits_all && has_values_to_spare(subset.size()) && candidate.error < 1e3 * rounding_error;
    candidate.score += misfit(residuals, biases, freedoms, least_deviation(candidate.is_exact)) +
                       (price_of_a_minus * minus_count) +
                       (candidate.is_exact ? 0 : price_of_being_inexact);
    return candidate;
  }

  /// Whether the samples have more different values than any sum of so many terms can give.
  [[nodiscard]] bool has_values_to_spare(std::size_t term_count) const {
    std::set<float> values;
    for (const Sample& sample : evidence_.samples) values.insert(static_cast<float>(sample.value));
    return term_count < (term_count == 1 ? evidence_.samples.size() : values.size());
  }

  /// For each variable, how many of its values the candidate had no coefficient to adapt to.
  [[nodiscard]] std::vector<double> freedoms_left(const Candidate& candidate) const {
    std::vector<double> shapes;
    for (std::size_t variable = 0; variable < rows_by_level_.size(); ++variable) {
      std::set<std::string_view> factors;
      for (const Term* term : candidate.terms) factors.insert(term->factors[variable]);
      shapes.push_back(static_cast<double>(factors.size()) - 1);
    }
    const double all_shapes = std::reduce(shapes.begin(), shapes.end());
    const double spent = std::max(0.0, static_cast<double>(candidate.terms.size()) - 1);
    std::vector<double> freedoms;
    for (std::size_t variable = 0; variable < shapes.size(); ++variable) {
      const double part = all_shapes > 0 ? shapes[variable] / all_shapes : 1;
      freedoms.push_back(
          std::max(0.0, static_cast<double>(rows_by_level_[variable].size()) - 1 - (part * spent)));
    }
    return freedoms;
  }

  /// Predicts the runs with each variable's largest value from the others. Returns the root mean
  /// square of the errors, and appends each variable's mean error to `biases`.
  [[nodiscard]] double extrapolation_error(const MatrixXd& columns,
                                           std::vector<double>& biases) const {
    double squares = 0;
    double weight = 0;
    for (const auto& levels : rows_by_level_) {
      double& bias = biases.emplace_back(0);
      if (levels.size() < 2) continue;
      const std::vector<Index>& largest = levels.rbegin()->second;
      MatrixXd smaller = columns;
      smaller(largest, Eigen::indexing::all).setZero();
      const VectorXd errors =
          columns(largest, Eigen::indexing::all) * solve(smaller, problem_.wanted) -
          problem_.wanted(largest);
      const double size = std::max(problem_.wanted(largest).squaredNorm(),
                                   0.25 * static_cast<double>(largest.size()));
      bias = std::min(
          std::abs(errors.sum()) / std::sqrt(size * static_cast<double>(largest.size())), 1.0);
      squares += errors.squaredNorm();
      weight += size;
    }
    // Where the smaller runs do not determine the coefficients, the error can be anything.
    return weight > 0 ? std::min(std::sqrt(squares / weight), 1.0) : 0;
  }

  /// The negative log-likelihood of the residuals. What a law misses at one p it tends to miss at
  /// every size, so the runs of a grid are not independent witnesses. As in an analysis of
  /// variance, the residuals are split into a part for each variable and a rest.
  [[nodiscard]] double misfit(VectorXd residuals, const std::vector<double>& biases,
                              const std::vector<double>& freedoms, double least) const {
    const auto log_of = [&](double variance) {
      return std::log(std::max(std::sqrt(variance), least) / useless_deviation);
    };
    std::vector<double> variances;
    double level_count = 0;
    double score = 0;
    for (std::size_t variable = 0; variable < rows_by_level_.size(); ++variable) {
      double squares = 0;
      for (const auto& [level, rows] : rows_by_level_[variable]) {
        const auto weights = nearness_(rows);
        const double mean = residuals(rows).dot(weights) / weights.squaredNorm();
        residuals(rows) -= mean * weights;
        squares += mean * mean * weights.squaredNorm() / static_cast<double>(rows.size());
      }
      variances.push_back(squares / std::max(freedoms[variable], 1.0));
      const int skipped = evidence_.skipped_levels[variable];
      level_count += static_cast<double>(rows_by_level_[variable].size()) - 1 + skipped;
      score += price_of_a_skipped_level * skipped;
    }
    const auto count = static_cast<double>(residuals.size());
    const auto others = static_cast<double>(evidence_.full_count) - 1;
    const double rest_freedom = std::max(0.0, others - level_count);
    const double rest =
        residuals.squaredNorm() / std::max(1.0, rest_freedom * count / (others + 1));
    // Runs that are no grid have fewer degrees of freedom than their variables have values.
    const double independence = std::min(1.0, others / std::max(level_count, 1.0));
    for (std::size_t variable = 0; variable < variances.size(); ++variable) {
      const double by_chance = rest * static_cast<double>(rows_by_level_[variable].size()) / count;
      const double judged = (variances[variable] + (biases[variable] * biases[variable])) / 2;
      score += independence * freedoms[variable] *
               log_of(std::max({variances[variable], judged, by_chance}));
    }
    return score +
           (weight_of_the_rest * rest_freedom * std::sqrt(count / (others + 1)) * log_of(rest));
  }

  const Evidence& evidence_;
  std::span<const Term* const> terms_;
  /// For each variable, the samples at each of its values.
  std::vector<std::map<int, std::vector<Index>>> rows_by_level_;
  VectorXd nearness_;
  SubsetProblem problem_;
};

}  // namespace

double Candidate::at(std::size_t point) const {
  double sum = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) sum += coefficients[i] * terms[i]->values[point];
  return sum;
}

std::string Candidate::text() const {
  std::vector<std::size_t> order(terms.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](std::size_t i) {
    return std::pair(coefficients[i] > 0, terms[i]->complexity);
  });
  std::string text;
  for (const std::size_t i : order) {
    const double size = tidied(std::abs(coefficients[i]), is_exact ? 1e-10 : 2e-4);
    const std::string factors = terms[i]->text();
    if (!text.empty() || coefficients[i] < 0) text += coefficients[i] < 0 ? " - " : " + ";
    text += size == 1 && factors.starts_with('*') ? factors.substr(1)
                                                  : fmt::format("{:.12g}{}", size, factors);
  }
  return text.empty() ? "0" : text;
}

std::vector<Candidate> candidates_for(const Evidence& evidence,
                                      std::span<const Term* const> terms) {
  return Judge(evidence, terms).candidates();
}

}  // namespace bsp::detail
