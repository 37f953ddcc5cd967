#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/model.hpp>

#include "core/collective_thresholds.hpp"
#include "cost/fit/closed_form.hpp"
#include "cost/fit/parameters.hpp"
#include "cost/fit/run_summary.hpp"

namespace bsp {
namespace {

using namespace detail;
using Runs = std::span<const RunSummary>;
using Names = std::vector<std::string>;

constexpr std::size_t most_parts = 256;

/// Sorts the parameters into variables, constants, and those that follow from the variables.
Names choose_variables(Runs runs, Model& model) {
  std::vector<Variables> points;
  for (const RunSummary& run : runs) {
    require_variables(run.variables, run.path, runs[0].variables, runs[0].path);
    points.push_back(run.variables);
  }
  Names names = independent_variables(points);
  for (const auto& [name, value] : points[0]) {
    Interval range{value, value};
    for (const Variables& point : points)
      range = {std::min(range.low, point.at(name)), std::max(range.high, point.at(name))};
    if (range.low == range.high) {
      model.constants[name] = range.low;
    } else if (std::ranges::count(names, name) == 0) {
      if (names == Names{"p"})
        model.warnings.push_back(
            fmt::format("{} changed only along with p, so the formulas do without it", name));
    } else if (range.low <= 0) {
      throw UsageError(fmt::format(
          "the parameter {} varies and is {} in a ledger; only sizes above zero can be fitted",
          name, range.low));
    } else {
      model.ranges[name] = range;
    }
  }
  return names;
}

void require_enough(Runs runs, const Names& names, Model& model) {
  if (names.empty())
    throw UsageError(
        "all the ledgers have the same p and parameters; rehearse at several, and declare sizes by "
        "World::parameter");
  for (const std::string& name : names) {
    std::set<double> values;
    for (const RunSummary& run : runs) values.insert(run.variables.at(name));
    if (values.size() < 4)
      model.warnings.push_back(
          fmt::format("{} has only {} values; four or more tell formulas apart far better", name,
                      values.size()));
  }
}

/// Whether the runs, which are sorted by decreasing p, form a weak-scaling series.
bool grows_with_p(Runs runs) {
  const auto work_of = [](const RunSummary& run, const char* name) {
    double sum = 0;
    for (const RunSummary::Part& part : run.parts) sum += part.amounts.at(name);
    return sum;
  };
  const char* name = work_of(runs.back(), "W") > 0 ? "W" : "compute";
  const double p_factor = runs.front().variables.at("p") / runs.back().variables.at("p");
  return detail::grows_with_p(work_of(runs.back(), name), work_of(runs.front(), name), p_factor);
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median of the ledgers' rates, since each ledger measured them only briefly.
std::optional<Rates> common_rates(Runs runs) {
  std::vector<const Rates*> all;
  for (const RunSummary& run : runs) {
    if (!run.recording.rates) return std::nullopt;
    all.push_back(&*run.recording.rates);
    if (all.back()->processor != all[0]->processor)
      throw FileError(run.path, "was timed on another processor than " + runs[0].path);
  }
  std::vector<double> flop_rates;
  std::map<double, std::vector<double>> bandwidths;
  for (const Rates* rates : all) {
    flop_rates.push_back(rates->r);
    for (const auto& [set_bytes, bandwidth] : rates->bandwidth.points)
      bandwidths[std::exp2(std::round(std::log2(set_bytes)))].push_back(bandwidth);
  }
  Rates common{all[0]->processor, median_of(flop_rates), {}};
  for (const auto& [set_bytes, values] : bandwidths)
    common.bandwidth.points.push_back({set_bytes, median_of(values)});
  return common;
}

/// Fits the formulas of one phase and label.
class PartFitter {
 public:
  PartFitter(Runs runs, const Names& names, const std::optional<Rates>& rates,
             const ModelPart& naming)
      : runs_(runs), names_(names), rates_(rates), part_(naming) {
    for (const RunSummary& run : runs) {
      const auto found = std::ranges::find_if(run.parts, [&](const RunSummary::Part& part) {
        return part.naming.phase == naming.phase && part.naming.label == naming.label;
      });
      amounts_.push_back(found == run.parts.end() ? nullptr : &found->amounts);
    }
  }

  [[nodiscard]] ModelPart fit() {
    for (const char* name : {"W", "bytes"}) add(name, fit_count(name, Among::all_runs));
    if (const FittedFormula members = fit_count("members", Among::runs_with_it);
        members.formula.text() != "p") {
      add("members", members);
      add("span", fit_count("span", Among::runs_with_it));
    }
    if (!fit_as_collective()) fit_traffic();
    add("compute", fit_compute());
    return part_;
  }

 private:
  /// Which runs a fit uses. Traffic formulas leave out runs on one rank, which never communicate.
  /// Formulas for the shape of a superstep also leave out runs in which it does not occur.
  enum class Among : std::uint8_t { all_runs, parallel_runs, runs_with_it };

  void add(const std::string& name, const FittedFormula& fitted) {
    if (fitted.formula.text() != "0") part_.formulas[name] = fitted;
  }

  void fit_traffic() {
    add("S", fit_count("S", Among::all_runs));
    for (const char* name : {"H", "requests"}) add(name, fit_count(name, Among::parallel_runs));
    for (const char* name : {"partners", "shared", "sharers", "volume"})
      add(name, fit_count(name, Among::runs_with_it));
    if (part_.formulas.contains("shared"))
      add("addressed", fit_count("addressed", Among::parallel_runs));
  }

  /// A broadcast, reduction or scan switches algorithm with the size of its value, perhaps only far
  /// beyond the fitted range. So this fits that size, and derives the other formulas from the
  /// collective's rule. Returns false if that does not apply.
  bool fit_as_collective() {
    if (part_.collective.empty() || !std::ranges::all_of(amounts_, has_only_calls)) return false;
    const FittedFormula value = fit_count("value", Among::runs_with_it);
    // If the size is constant the algorithm never switches, and a direct fit gives simpler
    // formulas.
    if (value.formula.variable_names().empty()) return false;
    add("value", value);
    add("calls", fit_count("calls", Among::all_runs));
    const auto by_length = [&](const char* name, const char* when_short, const char* when_long) {
      add(name, {Formula(fmt::format("value < {} || members < 3 ? {} : {}", two_stage_bytes,
                                     when_short, when_long)),
                 value.error});
    };
    by_length("S", "calls", "2*calls");
    by_length("H", "S*value/8*(members - 1)", "S*value/8*(members - 1)/members");
    by_length("shared", "value", "0");
    by_length("addressed", "0", "H");
    add("sharers", {Formula(part_.collective == "broadcast" ? "1" : "members")});
    add("partners", {Formula("members - 1")});
    part_.are_shares_reduced = part_.collective.ends_with("reduce");
    return true;
  }

  /// Whether the collective alone explains the run's H, with no other requests in its supersteps.
  static bool has_only_calls(const Variables* amounts) {
    if (amounts == nullptr) return true;
    const Variables& of = *amounts;
    if (of.at("calls") == 0 || of.at("requests") > 0) return false;
    const double one_stage = of.at("calls") * of.at("value") / 8 * (of.at("members") - 1);
    return of.at("H") <= (1.05 * one_stage) + of.at("S");
  }

  [[nodiscard]] double amount(std::size_t run, const std::string& name) const {
    return amounts_[run] == nullptr ? 0 : amounts_[run]->at(name);
  }

  [[nodiscard]] FittedFormula fit_count(const std::string& name, Among among) const {
    std::vector<Observation> observations;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (among != Among::all_runs && runs_[i].variables.at("p") == 1) continue;
      if (among != Among::runs_with_it || amounts_[i] != nullptr)
        observations.push_back({runs_[i].variables, amount(i, name)});
    }
    return observations.empty() ? FittedFormula{} : find_closed_form(observations, names_, false);
  }

  /// Fits the compute time rescaled to data in the first-level cache, since the measured time jumps
  /// where the working set outgrows a cache.
  [[nodiscard]] FittedFormula fit_compute() const {
    std::vector<Observation> observations;
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      double seconds = amount(i, "compute");
      if (rates_) {
        const CoreSpeed in_cache{rates_->r, rates_->bandwidth.points[0].y};
        seconds =
            in_cache.rescale(seconds, amount(i, "bytes"),
                             {rates_->r, rates_->bandwidth.rate_at(runs_[i].recording.set_bytes)});
      }
      Variables variables = runs_[i].variables;
      variables.insert({{"W", amount(i, "W")}, {"S", amount(i, "S")}});
      observations.push_back({variables, seconds});
    }
    FittedFormula free = find_closed_form(observations, names_, true);
    if (free.formula.text() == "0" || !part_.formulas.contains("W")) return free;
    // The declared work is exact, and so extrapolates better than a law found in noisy times.
    const auto by_work = fit_multiples(observations, {"W", "S"});
    if (by_work && by_work->error < std::max(0.3, 2 * free.error)) return *by_work;
    return free;
  }

  Runs runs_;
  const Names& names_;
  const std::optional<Rates>& rates_;
  ModelPart part_;
  std::vector<const Variables*> amounts_;
};

/// The parts of all runs, without formulas. Each takes its position and its method from the run
/// with the most ranks that has it.
std::vector<ModelPart> namings_of(Runs runs) {
  std::vector<ModelPart> label_keys_by_site;
  std::set<std::pair<std::string, std::string>> seen;
  for (const RunSummary& run : runs) {
    for (const RunSummary::Part& part : run.parts) {
      if (seen.emplace(part.naming.phase, part.naming.label).second)
        label_keys_by_site.push_back(part.naming);
    }
  }
  if (label_keys_by_site.size() > most_parts)
    throw UsageError(fmt::format(
        "the ledgers have {} labels, and at most {} are fitted; keep counters out of labels",
        label_keys_by_site.size(), most_parts));
  return label_keys_by_site;
}

/// Warns if the compute formulas fit badly. Each part is weighted by its time in the largest run.
void warn_of_noise(const RunSummary& largest, Model& model) {
  double seconds = 0;
  double doubtful_seconds = 0;
  for (std::size_t i = 0; i < largest.parts.size(); ++i) {
    const auto fitted = model.parts[i].formulas.find("compute");
    if (fitted == model.parts[i].formulas.end()) continue;
    seconds += largest.parts[i].amounts.at("compute");
    doubtful_seconds += largest.parts[i].amounts.at("compute") * fitted->second.error;
  }
  if (doubtful_seconds <= 0.4 * seconds) return;
  model.warnings.push_back(
      fmt::format("the compute times stray from their formulas by {:.0f}%; rehearse larger sizes, "
                  "on an idle machine",
                  100 * doubtful_seconds / seconds));
}

}  // namespace

Model fit_model(std::span<const std::string> ledger_paths) {
  if (ledger_paths.size() < 3)
    throw UsageError(
        fmt::format("a fit needs at least 3 ledgers, and has {}", ledger_paths.size()));
  std::vector<RunSummary> runs;
  for (const std::string& path : ledger_paths) {
    runs.push_back(RunSummary::of(path));
    if (runs.back().program != runs[0].program)
      throw FileError(
          path, fmt::format("is of the program {}, but {} is of {}", excerpt(runs.back().program),
                            runs[0].path, excerpt(runs[0].program)));
  }
  std::ranges::stable_sort(runs, std::greater{}, [](const RunSummary& run) {
    return std::pair(run.variables.at("p"), run.memory_bytes);
  });

  Model model{.program = runs[0].program,
              .rates = common_rates(runs),
              .busy_cores = runs[0].recording.busy_cores,
              .is_from_one_core = runs[0].recording.is_from_one_core};
  const Names names = choose_variables(runs, model);
  const bool has_other_sizes = runs[0].variables.size() > model.constants.size() + 1;
  model.is_weak_scaling = names == Names{"p"} && has_other_sizes && grows_with_p(runs);
  require_enough(runs, names, model);
  for (const ModelPart& naming : namings_of(runs))
    model.parts.push_back(PartFitter(runs, names, model.rates, naming).fit());

  const auto fit_bytes = [&](double RunSummary::* bytes) {
    std::vector<Observation> observations;
    observations.reserve(runs.size());
    for (const RunSummary& run : runs) observations.push_back({run.variables, run.*bytes});
    return find_closed_form(observations, names, true);
  };
  model.memory = fit_bytes(&RunSummary::memory_bytes);
  model.working_set = fit_bytes(&RunSummary::set_bytes);
  warn_of_noise(runs[0], model);
  return model;
}

}  // namespace bsp
