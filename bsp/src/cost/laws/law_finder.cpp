#include "cost/laws/law_finder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "cost/laws/consensus.hpp"
#include "cost/laws/residual_trend.hpp"

namespace bsp::detail {
namespace {

bool are_equal(double one, double other) {
  return std::abs(one - other) <= 1e-12 * std::abs(one);
}

/// Whether samples that differ only in `variable` exist, and always have equal values.
bool is_free_of(const std::vector<Sample>& samples, std::size_t variable) {
  std::map<std::vector<int>, double> values;
  std::set<int> levels;
  for (const Sample& sample : samples) {
    std::vector<int> others = sample.levels;
    levels.insert(std::exchange(others[variable], 0));
    if (!are_equal(values.try_emplace(others, sample.value).first->second, sample.value))
      return false;
  }
  return samples.size() + 1 >= values.size() + levels.size();
}

std::set<int> levels_in(const std::vector<Sample>& samples, std::size_t variable) {
  std::set<int> levels;
  for (const Sample& sample : samples) levels.insert(sample.levels[variable]);
  return levels;
}

/// The largest relative error of `candidate` at the samples.
double largest_miss(const Candidate& candidate, const std::vector<Sample>& samples) {
  double miss = 0;
  for (const Sample& sample : samples) {
    const double given = candidate.at(sample.point);
    if (given != sample.value)
      miss =
          std::max(miss, std::abs(given - sample.value) / std::max(std::abs(given), sample.value));
  }
  return miss;
}

/// Leaves out each term that on these samples is a multiple of a far simpler one. Nothing speaks
/// for such a term, as when one of its factors happens to be the same in all runs.
std::vector<const Term*> without_disguises(std::vector<const Term*> terms,
                                           const std::vector<Sample>& samples) {
  constexpr double widest_gap = 1.9;
  std::map<std::vector<float>, double> least_complexities;
  std::map<const Term*, const double*> least_by_term;
  for (const Term* term : terms) {
    double sum = 0;
    for (const Sample& sample : samples) sum += std::abs(term->values[sample.point]);
    std::vector<float> shape;
    shape.reserve(samples.size());
    for (const Sample& sample : samples)
      shape.push_back(sum > 0 ? static_cast<float>(term->values[sample.point] / sum) : 0);
    double& least = least_complexities.try_emplace(std::move(shape), HUGE_VAL).first->second;
    least = std::min(least, term->complexity);
    least_by_term[term] = &least;
  }
  std::erase_if(terms, [&](const Term* term) {
    return term->complexity > *least_by_term[term] + widest_gap;
  });
  return terms;
}

}  // namespace

/// The search for one law.
class LawFinder::Inquiry {
 public:
  Inquiry(const LawFinder& finder, const Question& question, std::vector<Sample> samples)
      : finder_(finder), question_(question), samples_(std::move(samples)) {}

  /// With `may_skip`, the smallest values of a variable may get a law of their own.
  [[nodiscard]] Law law(bool may_skip) {
    if (samples_.empty()) return {};
    if (std::ranges::all_of(samples_, [&](const Sample& sample) {
          return are_equal(sample.value, samples_[0].value);
        }))
      return {.formula = Formula(fmt::format("{:.12g}", samples_[0].value)),
              .is_exact = samples_.size() > 1};
    choose_terms();
    std::vector<Candidate> candidates;
    std::vector<Regime> regimes;
    std::size_t best_of_all = 0;
    for (const Regime& regime : may_skip ? possible_regimes() : std::vector<Regime>(1)) {
      for (Candidate& candidate : candidates_in(regime)) {
        // To give up runs for a law that is hardly better is to choose the runs that suit it.
        if (regime.skipped > 0 && !candidate.is_exact &&
            4 * candidate.error > candidates[best_of_all].error)
          continue;
        candidates.push_back(std::move(candidate));
        regimes.push_back(regime);
      }
      if (regime.skipped > 0) continue;
      best_of_all =
          std::ranges::min_element(candidates, {}, &Candidate::score) - candidates.begin();
      if (candidates[best_of_all].is_exact && candidates[best_of_all].terms.size() == 1) break;
    }
    auto [chosen, rivals] = find_consensus(candidates, finder_.run_count_, finder_.points_.size());
    // Two values that agree may be one stair of many.
    if (level_count(regimes[chosen]) < 3 && regimes[chosen].skipped > 0)
      rivals.push_back(best_of_all);
    Law law = whole_law(candidates[chosen], regimes[chosen]);
    for (const std::size_t rival : rivals)
      law.rivals.push_back(whole_law(candidates[rival], regimes[rival]).formula);
    return law;
  }

 private:
  /// The runs in which `variable` has at least the value with the index `first_level`.
  struct Regime {
    std::size_t variable = 0;
    int first_level = 0;
    int skipped = 0;

    [[nodiscard]] bool holds(const Sample& sample) const {
      return sample.levels[variable] >= first_level;
    }
  };

  /// Leaves out the variables that the values do not depend on, with the samples that then repeat.
  void choose_terms() {
    std::set<std::string> unused;
    if (question_.is_of_one_iteration) unused = finder_.iteration_counts_;
    if (question_.is_free_of_sizes) {
      unused.insert(finder_.names_.begin(), finder_.names_.end());
      unused.erase("p");
    }
    std::vector<std::string> varied;
    for (std::size_t variable = 0; variable < finder_.names_.size(); ++variable) {
      if (levels_in(samples_, variable).size() > 1) varied.push_back(finder_.names_[variable]);
      if (!is_free_of(samples_, variable)) continue;
      unused.insert(finder_.names_[variable]);
      for (Sample& sample : samples_) sample.levels[variable] = 0;
      std::set<std::vector<int>> seen;
      std::erase_if(samples_,
                    [&](const Sample& sample) { return !seen.insert(sample.levels).second; });
    }
    for (const Driver& driver : question_.drivers) {
      Term& term = own_terms_.emplace_back(
          Term{std::vector<std::string>(finder_.names_.size()), driver.complexity, driver.values});
      term.factors[0] = "*" + driver.name;
    }
    for (std::size_t variable = 0;
         question_.noise == Noise::none && variable < finder_.names_.size(); ++variable) {
      for (const SuggestedFactor& cap : caps_of(variable))
        std::ranges::move(terms_with(cap, finder_.terms_, finder_.points_),
                          std::back_inserter(own_terms_));
    }
    if (const std::optional<Driver>& repeats = question_.repeats)
      add_repeated_terms(*repeats, varied);
    for (const std::vector<Term>* terms : {&finder_.terms_, &std::as_const(own_terms_)}) {
      for (const Term& term : *terms) {
        if (std::ranges::none_of(term.variables,
                                 [&](const std::string& name) { return unused.contains(name); }))
          terms_.push_back(&term);
      }
    }
  }

  /// The repeats may depend on any variable that is `varied` among the samples.
  void add_repeated_terms(const Driver& repeats, const std::vector<std::string>& varied) {
    constexpr double most_complexity = 3.5;
    for (const Term& plain : finder_.terms_) {
      if (plain.complexity > most_complexity) continue;
      Term& term = own_terms_.emplace_back(plain);
      term.factors.back().insert(0, "*" + repeats.name);
      term.complexity += repeats.complexity;
      term.variables.insert(term.variables.end(), varied.begin(), varied.end());
      std::ranges::transform(term.values, repeats.values, term.values.begin(), std::multiplies{});
    }
  }

  /// If the values rise in proportion to the variable at first and fall behind later, the caps that
  /// would explain the last one.
  [[nodiscard]] std::vector<SuggestedFactor> caps_of(std::size_t variable) const {
    const Sample& last = *std::ranges::max_element(samples_, {}, &Sample::levels);
    const Sample* first = &last;
    for (const Sample& sample : samples_) {
      std::vector<int> levels = sample.levels;
      levels[variable] = last.levels[variable];
      if (levels == last.levels && sample.value > 0 && sample.levels < first->levels)
        first = &sample;
    }
    std::vector<SuggestedFactor> caps;
    if (last.value <= first->value) return caps;
    const std::string& name = finder_.names_[variable];
    for (const int less : {0, 1}) {
      const double start = finder_.points_[first->point].at(name) - less;
      const double cap = std::round(start * last.value / first->value);
      if (start > 0 && cap < finder_.points_[last.point].at(name) - less)
        caps.push_back(
            {variable, fmt::format("*min({}{}, {})", name, less > 0 ? " - 1" : "", cap)});
    }
    return caps;
  }

  [[nodiscard]] std::vector<Regime> possible_regimes() const {
    std::vector<Regime> regimes(1);
    for (std::size_t variable = 0;
         question_.noise == Noise::none && variable < finder_.names_.size(); ++variable) {
      const std::set<int> levels = levels_in(samples_, variable);
      // Two values must be left, to tell anything. Beyond four skipped, only the last are tried.
      int skipped = 0;
      for (const int level : levels) {
        const auto left = std::ssize(levels) - skipped;
        if (skipped > 0 && left >= 2 && (skipped <= 2 || left <= 3))
          regimes.push_back({variable, level, skipped});
        ++skipped;
      }
    }
    return regimes;
  }

  /// How many values of its variable the regime has runs at.
  [[nodiscard]] std::ptrdiff_t level_count(const Regime& regime) const {
    return std::ssize(levels_in(samples_, regime.variable)) - regime.skipped;
  }

  [[nodiscard]] std::vector<Candidate> candidates_in(const Regime& regime) const {
    Evidence evidence{{},
                      question_.noise,
                      question_.most_terms,
                      std::vector<int>(finder_.names_.size()),
                      samples_.size()};
    evidence.skipped_levels[regime.variable] = regime.skipped;
    std::ranges::copy_if(samples_, std::back_inserter(evidence.samples),
                         [&](const Sample& sample) { return regime.holds(sample); });
    std::vector<Candidate> candidates =
        candidates_for(evidence, without_disguises(terms_, evidence.samples));
    // Some law comes close to any two values.
    if (regime.skipped > 0 && level_count(regime) < 3)
      std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.is_exact; });
    return candidates;
  }

  /// Adds a formula for the runs outside the regime, and a rival for the values that no run has.
  [[nodiscard]] Law whole_law(const Candidate& candidate, const Regime& regime) const {
    Law law{.formula = Formula(candidate.text()),
            .error = candidate.is_exact ? 0 : candidate.error,
            .is_exact = candidate.is_exact};
    if (regime.skipped == 0) return law;
    std::vector<Sample> others = samples_;
    std::erase_if(others, [&](const Sample& sample) { return regime.holds(sample); });
    // So small a miss is the rounding of a size that the ranks do not divide, and no other path.
    constexpr double most_from_rounding = 0.02;
    if (const double miss = largest_miss(candidate, others); miss < most_from_rounding) {
      law.error = std::max(law.error, miss);
      law.is_exact = law.is_exact && miss < 1e-9;
      return law;
    }
    const std::string& name = finder_.names_[regime.variable];
    const std::vector<double>& levels = finder_.levels_[regime.variable];
    const double last_below = levels[*levels_in(others, regime.variable).rbegin()];
    const bool is_one_run = others.size() == 1;
    const Law below = Inquiry(finder_, question_, std::move(others)).law(false);
    const auto switching = [&](std::string_view comparison, double value) {
      return Formula(fmt::format("{} {} {} ? {} : {}", name, comparison, value, candidate.text(),
                                 below.formula.text()));
    };
    law.is_exact = law.is_exact && (below.is_exact || is_one_run);
    law.formula = switching(">=", levels[regime.first_level]);
    // The switch lies anywhere between two runs. And the runs at one value do not tell how the
    // quantity changes around it.
    law.rivals.push_back(switching(regime.skipped == 1 ? "!=" : ">", last_below));
    return law;
  }

  const LawFinder& finder_;
  const Question& question_;
  std::vector<Sample> samples_;
  std::vector<Term> own_terms_;
  std::vector<const Term*> terms_;
};

LawFinder::LawFinder(const std::vector<FitVariable>& variables, std::span<const Variables> runs)
    : run_count_(runs.size()), points_(runs.begin(), runs.end()) {
  for (const auto& [name, dimension, is_per_rank, is_iteration_count] : variables) {
    std::set<double> values;
    for (const Variables& run : runs) values.insert(run.at(name));
    names_.push_back(name);
    if (is_iteration_count) iteration_counts_.insert(name);
    levels_.emplace_back(values.begin(), values.end());
  }
  add_far_points(variables);
  terms_ = common_terms(variables, points_);
}

void LawFinder::add_far_points(std::span<const FitVariable> variables) {
  // Factors for p and for the work. Some are no powers of two, at which many laws agree.
  constexpr std::array<std::pair<double, double>, 6> growths{
      {{16, 64}, {6, 20}, {240, 5000}, {24, 1}, {1, 100}, {1.0 / 16, 1000}}};
  for (const auto& [of_p, of_work] : growths) {
    Variables point = points_[0];
    for (std::size_t variable = 0; variable < variables.size(); ++variable) {
      const auto& [name, dimension, is_per_rank, is_iteration_count] = variables[variable];
      const std::vector<double>& levels = levels_[variable];
      point[name] = name == "p"
                        ? std::clamp(std::round(of_p * levels.back()), levels.front(), 0x1p31)
                        : std::pow(is_per_rank ? std::clamp(of_work / of_p, 1.0, 100.0) : of_work,
                                   1 / dimension) *
                              levels.back();
    }
    points_.push_back(std::move(point));
  }
}

Law LawFinder::find(const Question& question) const {
  std::vector<Sample> samples;
  for (std::size_t run = 0; run < run_count_; ++run) {
    const std::optional<double>& value = question.values[run];
    if (!value) continue;
    Sample& sample = samples.emplace_back(Sample{run, *value, {}});
    for (std::size_t variable = 0; variable < names_.size(); ++variable) {
      const std::vector<double>& levels = levels_[variable];
      sample.levels.push_back(static_cast<int>(
          std::ranges::find(levels, points_[run].at(names_[variable])) - levels.begin()));
    }
  }
  Law law = Inquiry(*this, question, samples).law(true);
  if (law.is_exact || samples.empty() || question.noise != Noise::none) return law;
  std::vector<Variables> runs(points_.begin(),
                              points_.begin() + static_cast<std::ptrdiff_t>(run_count_));
  for (std::size_t run = 0; question.repeats && run < run_count_; ++run)
    runs[run].try_emplace(question.repeats->name, question.repeats->values[run]);
  if (std::optional<Formula> rival = with_residual_trend(law.formula, samples, names_, runs))
    law.rivals.push_back(*std::move(rival));
  return law;
}

}  // namespace bsp::detail
