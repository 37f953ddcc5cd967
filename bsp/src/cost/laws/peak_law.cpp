#include "cost/laws/peak_law.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

/// Some law comes close to fewer runs.
constexpr std::size_t least_runs_of_a_side = 5;
constexpr std::size_t most_splits = 8;
/// Two laws have twice the terms, and must come this much closer than one.
constexpr double least_gain = 3;
/// One law that comes this close is kept.
constexpr double small_deviation = 0.02;

/// The root mean square of the formula's relative errors.
double deviation_of(const Formula& formula, const LawFinder& finder,
                    const LawFinder::Question& question) {
  double squares = 0;
  double count = 0;
  for (std::size_t run = 0; run < question.values.size(); ++run) {
    const double value = question.values[run].value_or(0);
    if (value == 0) continue;
    squares += std::pow((formula(finder.points()[run]) / value) - 1, 2);
    ++count;
  }
  return std::sqrt(squares / std::max(count, 1.0));
}

Law larger_of(const Law& one, const Law& other) {
  const auto larger = [](const Formula& a, const Formula& b) {
    return Formula(fmt::format("max({}, {})", a.text(), b.text()));
  };
  Law law{.formula = larger(one.formula, other.formula), .error = std::max(one.error, other.error)};
  for (const Formula& rival : one.rivals) law.rivals.push_back(larger(rival, other.formula));
  for (const Formula& rival : other.rivals) law.rivals.push_back(larger(one.formula, rival));
  return law;
}

}  // namespace

Law find_peak_law(const LawFinder& finder, const LawFinder::Question& question,
                  std::span<const double> loads) {
  Law best = finder.find(question);
  double deviation_to_beat = deviation_of(best.formula, finder, question);
  if (deviation_to_beat < small_deviation) return best;
  deviation_to_beat /= least_gain;

  std::vector<double> sorted(loads.begin(), loads.end());
  std::ranges::sort(sorted);
  const std::size_t stride = 1 + (sorted.size() / 2 / most_splits);
  double last_load = 0;
  for (std::size_t light_count = least_runs_of_a_side;
       light_count + least_runs_of_a_side <= sorted.size(); light_count += stride) {
    const double load = 1.001 * sorted[light_count - 1];
    const auto heavy_count = sorted.end() - std::ranges::upper_bound(sorted, load);
    if (load < 1.001 * last_load || std::cmp_less(heavy_count, least_runs_of_a_side)) continue;
    last_load = load;
    LawFinder::Question light = question;
    LawFinder::Question heavy = question;
    for (std::size_t run = 0; run < loads.size(); ++run)
      (loads[run] > load ? light : heavy).values[run].reset();
    Law law = larger_of(finder.find(light), finder.find(heavy));
    const double deviation = deviation_of(law.formula, finder, question);
    if (deviation >= deviation_to_beat) continue;
    deviation_to_beat = deviation;
    law.error = std::max(law.error, deviation);
    best = std::move(law);
  }
  return best;
}

}  // namespace bsp::detail
