#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/fit/amounts.hpp"
#include "cost/fit/gpu_fitting.hpp"
#include "cost/fit/ledger_summary.hpp"
#include "cost/fit/memory_fitting.hpp"
#include "cost/fit/next_rehearsal.hpp"
#include "cost/fit/parameters.hpp"
#include "cost/fit/part_fitting.hpp"

namespace bsp {
namespace {

using namespace detail;
using Runs = std::span<const RunSummary>;
using Names = std::vector<std::string>;

/// Sorts the parameters into variables, constants, and those that follow from the variables.
Names choose_variables(const std::vector<Variables>& points, Model& model) {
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
            fmt::format("{} changed only along with p, so the laws do without it", name));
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

void require_enough(Runs runs, std::span<const FitVariable> variables, Model& model) {
  if (variables.empty())
    throw UsageError(
        "all the ledgers have the same p and parameters; rehearse at several, and declare sizes by "
        "World::parameter");
  for (const auto& [name, dimension, is_per_rank, is_iteration_count] : variables) {
    std::set<double> values;
    for (const RunSummary& run : runs) values.insert(run.variables.at(name));
    if (values.size() < 4 && !is_iteration_count)
      model.warnings.push_back(fmt::format(
          "{} has only {} values; four or more tell laws apart far better", name, values.size()));
  }
}

double sum_over(const RunSummary& run, double StepClass::* figure) {
  double sum = 0;
  for (const PartSummary& part : run.parts) {
    for (const StepClass& steps : part.steps) sum += steps.count * steps.*figure;
  }
  return sum;
}

/// The flops and bytes of a rank's kernels.
double kernel_work_of(const Model& model, const RunSummary& run) {
  double sum = 0;
  for (std::size_t part = 0; part < model.parts.size(); ++part) {
    const std::vector<OperationLaws>& operations = model.parts[part].gpu;
    for (std::size_t place = 0; place < operations.size(); ++place) {
      if (operations[place].typical.kind != GpuOperation::Kind::kernel) continue;
      const Variables amounts = amounts_of(run.parts[part].gpu_loads, place);
      sum += amounts.at("flops") + amounts.at("bytes");
    }
  }
  return sum;
}

/// The work of a rank in each run: what it declares for its host and its GPU, or else its time.
class WorkMeasure {
 public:
  /// `example` tells whether the program declares any.
  WorkMeasure(const Model& model, const RunSummary& example)
      : model_(model), is_declared_(declared(example) > 0) {}

  [[nodiscard]] bool is_declared() const { return is_declared_; }
  double operator()(const RunSummary& run) const {
    return is_declared_ ? declared(run) : sum_over(run, &StepClass::compute_seconds);
  }

 private:
  [[nodiscard]] double declared(const RunSummary& run) const {
    return sum_over(run, &StepClass::w) + kernel_work_of(model_, run);
  }

  const Model& model_;
  bool is_declared_;
};

/// Whether the runs, which are sorted by decreasing p, form a weak-scaling series.
bool grows_with_p(const Model& model) {
  const Runs runs = model.runs;
  const WorkMeasure work_of(model, runs.back());
  const double p_factor = runs.front().variables.at("p") / runs.back().variables.at("p");
  return detail::grows_with_p(work_of(runs.back()), work_of(runs.front()), p_factor);
}

/// Whether a rank has about as much to do on many ranks as on few, at the largest sizes that were
/// run on both. The sizes are then those of a rank's part, as LULESH takes them.
bool are_sizes_per_rank(const Model& model, const Names& names) {
  const Runs runs = model.runs;
  const WorkMeasure work_of(model, runs[0]);
  const auto differs_only_in_p = [&](const RunSummary& one, const RunSummary& other) {
    return std::ranges::all_of(names, [&](const std::string& name) {
      return (one.variables.at(name) == other.variables.at(name)) != (name == "p");
    });
  };
  // A rank that holds the whole problem holds as much on any number of ranks.
  const auto memory_of = [](const RunSummary& run) {
    return run.memory.at(run.memory.contains("other_memory") ? "other_memory" : "memory");
  };
  // The runs are sorted by decreasing p, and then by decreasing size.
  for (const RunSummary& many : runs) {
    for (const RunSummary& few : std::views::reverse(runs)) {
      const double p_factor = many.variables.at("p") / few.variables.at("p");
      if (p_factor > 1 && differs_only_in_p(few, many))
        return is_constant_per_rank(work_of(few), work_of(many), p_factor) &&
               is_constant_per_rank(memory_of(few), memory_of(many), p_factor);
    }
  }
  return false;
}

/// The power of `name` with which an amount grows: between the run with the most of it on a rank,
/// and the one that differs from it only in having about a third of `name`.
template <class Amount>
double power_of(const std::string& name, Runs runs, const Names& names, const Amount& amount_of) {
  double power = 1;
  std::pair<double, double> best{0, 0};
  for (const RunSummary& small : runs) {
    for (const RunSummary& large : runs) {
      const double ratio = large.variables.at(name) / small.variables.at(name);
      const bool are_others_equal = std::ranges::all_of(names, [&](const std::string& other) {
        return other == name || small.variables.at(other) == large.variables.at(other);
      });
      if (ratio <= 1 || !are_others_equal) continue;
      // A narrower span shows the steps of a law, and a wider one its fixed costs.
      const std::pair merit(amount_of(large), -std::abs(std::log(ratio / 3)));
      if (amount_of(small) == 0 || merit <= best) continue;
      best = merit;
      power = std::log(merit.first / amount_of(small)) / std::log(ratio);
    }
  }
  return power;
}

/// The power of `name` with which the work grows, as a whole number.
double dimension_of(const std::string& name, const Model& model, const Names& names) {
  const WorkMeasure work_of(model, model.runs[0]);
  double power = power_of(name, model.runs, names, work_of);
  // Fixed costs and noise hide the growth of a short time, but work grows at least as memory does.
  if (!work_of.is_declared()) {
    const auto memory_of = [](const RunSummary& run) { return run.memory.at("memory"); };
    power = std::max(power, power_of(name, model.runs, names, memory_of));
  }
  return std::clamp(std::round(power), 1.0, 4.0);
}

/// Whether `name` only repeats the program: the supersteps grow in proportion to it, but neither
/// the memory nor what one superstep does.
bool is_iteration_count(const std::string& name, const Model& model, const Names& names) {
  const auto power = [&](const auto& amount_of) {
    return power_of(name, model.runs, names, amount_of);
  };
  const double of_supersteps = power([](const RunSummary& run) {
    double count = 0;
    for (const PartSummary& part : run.parts) count += amounts_of(part.steps, "").at("S");
    return count;
  });
  return of_supersteps > 0.5 && of_supersteps < 1.2 &&
         power([](const RunSummary& run) { return run.memory.at("memory"); }) < 0.15 &&
         power([](const RunSummary& run) { return sum_over(run, &StepClass::h); }) < 1.2 &&
         power(WorkMeasure(model, model.runs[0])) < 1.5;
}

FitVariable variable_of(const std::string& name, const Model& model, const Names& names,
                        bool is_per_rank) {
  if (name == "p") return {name};
  if (is_iteration_count(name, model, names))
    return {.name = name, .is_per_rank = true, .is_iteration_count = true};
  return {name, dimension_of(name, model, names), is_per_rank};
}

double median_of(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The median of the ledgers' rates, since each ledger measured them only briefly.
std::optional<Rates> common_rates(Runs runs, const Names& paths) {
  std::vector<const Rates*> all;
  for (const RunSummary& run : runs) {
    if (!run.timing.rates) return std::nullopt;
    all.push_back(&*run.timing.rates);
    if (all.back()->processor != all[0]->processor)
      throw FileError(paths[all.size() - 1], "was timed on another processor than " + paths[0]);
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

/// Warns if the compute laws fit badly. Each part is weighted by its time in the largest run.
void warn_of_noise(Model& model) {
  const RunSummary& largest = model.runs[0];
  double doubtful_seconds = 0;
  for (std::size_t part = 0; part < model.parts.size(); ++part) {
    const auto law = model.parts[part].laws.find("compute");
    if (law != model.parts[part].laws.end() && !only_drives_a_gpu(model, part))
      doubtful_seconds +=
          amounts_of(largest.parts[part].steps, "").at("compute") * law->second.error;
  }
  const double seconds = sum_over(largest, &StepClass::compute_seconds);
  if (doubtful_seconds <= 0.4 * seconds) return;
  model.warnings.push_back(
      fmt::format("the compute times stray from their laws by {:.0f}%; rehearse larger sizes, "
                  "on an idle machine",
                  100 * doubtful_seconds / seconds));
}

}  // namespace

Model fit_model(std::span<const std::string> ledger_paths) {
  if (ledger_paths.size() < 3)
    throw UsageError(
        fmt::format("a fit needs at least 3 ledgers, and has {}", ledger_paths.size()));
  auto [model, paths, is_memory_counted] = summarise_ledgers(ledger_paths);
  // A short run may not have used its threads for long enough to show them.
  model.timing = std::ranges::max(model.runs, {}, [](const RunSummary& run) {
                   return run.timing.threads;
                 }).timing;
  model.timing.rates = common_rates(model.runs, paths);

  std::vector<Variables> points;
  points.reserve(model.runs.size());
  for (const RunSummary& run : model.runs) points.push_back(run.variables);
  const Names names = choose_variables(points, model);
  const bool has_other_sizes = points[0].size() > model.constants.size() + 1;
  // An MPI program declares no size, so only its work can show that it takes that of a rank.
  const bool is_per_rank =
      (names != Names{"p"} || model.timing.is_from_mpi_calls) && are_sizes_per_rank(model, names);
  model.is_weak_scaling =
      is_per_rank || (names == Names{"p"} && has_other_sizes && grows_with_p(model));

  std::vector<FitVariable> variables;
  variables.reserve(names.size());
  for (const std::string& name : names)
    variables.push_back(variable_of(name, model, names, is_per_rank));
  require_enough(model.runs, variables, model);
  const LawFinder finder(variables, points);
  for (std::size_t part = 0; part < model.parts.size(); ++part) {
    fit_part(model, part, finder);
    fit_gpu_work(model, part, finder);
  }
  fit_memory(model, finder, variables, is_memory_counted);
  model.rehearsal = common_command(paths, finder);
  warn_of_noise(model);
  return std::move(model);
}

}  // namespace bsp
