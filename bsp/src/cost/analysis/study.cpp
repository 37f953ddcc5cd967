#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/study.hpp>

#include "cost/fit/parameters.hpp"

namespace bsp {
namespace {

using Places = std::vector<std::size_t>;

/// Parameters may differ by 2%, since a program may round a size to suit the number of ranks.
bool is_same_problem(const Run& one, const Run& other) {
  const Variables theirs = detail::as_variables(other.ledger.parameters);
  return std::ranges::all_of(detail::as_variables(one.ledger.parameters), [&](const auto& item) {
    const auto found = theirs.find(item.first);
    return found == theirs.end() ||
           std::abs(found->second - item.second) <= 0.02 * std::abs(item.second);
  });
}

void require_one_program(const std::vector<Run>& runs) {
  const Run* named = nullptr;
  for (const Run& run : runs) {
    if (run.ledger.program.empty()) continue;
    if (named != nullptr && named->ledger.program != run.ledger.program) {
      throw UsageError(fmt::format("{} is of the program {}, but {} is of {}; give those of one",
                                   named->path, excerpt(named->ledger.program), run.path,
                                   excerpt(run.ledger.program)));
    }
    named = &run;
  }
}

double flops_of_a_rank(const Run& run) {
  const Prediction& prediction = run.on_machines[0].prediction;
  return prediction.w + (prediction.gpu ? prediction.gpu->flops : 0);
}

/// The index of the run with the most ranks, and among those the most work. Ties go to a run
/// measured under MPI.
std::size_t largest_of(const std::vector<Run>& runs) {
  const auto size = [](const Run& run) {
    return std::tuple(run.ledger.p, flops_of_a_rank(run), run.measured.has_value(),
                      run.ledger.workers == 0);
  };
  return std::ranges::max_element(runs, {}, size) - runs.begin();
}

void add_fitted_runs(Study& study, const StudyRequest& request, const Model& model) {
  Variables parameters = request.parameters;
  const Variables recorded = study.runs.empty()
                                 ? Variables{}
                                 : detail::as_variables(study.runs[study.focus].ledger.parameters);
  for (const auto& [name, range] : model.ranges) {
    if (name != "p")
      parameters.try_emplace(name, recorded.contains(name) ? recorded.at(name) : range.high);
  }
  std::vector<int> counts = request.rank_counts;
  const Interval fitted = model.ranges.contains("p") ? model.ranges.at("p") : Interval{1, 64};
  if (counts.empty() && model.constants.contains("p")) {
    counts = {static_cast<int>(std::clamp(model.constants.at("p"), 1.0, 0x1p24))};
  } else if (counts.empty()) {
    const double most = std::clamp(16 * fitted.high, 1.0, 0x1p24);
    for (auto p = static_cast<int>(std::clamp(fitted.low, 1.0, most)); p <= most; p *= 2)
      counts.push_back(p);
  }
  for (const int p : counts) {
    study.runs.push_back(Run::of(model, p, parameters, request.machines, request.options));
    study.runs.back().path = "the model";
  }
  study.warnings = model.warnings;
  study.model = model;
  for (std::size_t machine = 0; machine < study.machines.size(); ++machine) {
    std::vector<Prediction> predictions;
    for (const Run& run : std::span(study.runs).last(counts.size()))
      predictions.push_back(run.on_machines[machine].prediction);
    study.allocations.push_back(compare_rank_counts(
        std::move(predictions),
        request.options.ranks_per_node_of(study.machines[machine], model.has_gpu_work()),
        model.is_weak_scaling));
  }
}

/// Whether each problem size was run on a rank count of its own, and the size grows with p.
bool is_weak_scaling(const std::vector<Run>& runs, const std::vector<Places>& problems) {
  std::set<int> counts;
  for (const Places& places : problems) {
    const int p = runs[places[0]].ledger.p;
    if (runs[places.back()].ledger.p != p || !counts.insert(p).second) return false;
  }
  if (problems.size() < 2) return false;
  const Run& least = runs[problems.front()[0]];
  const Run& most = runs[problems.back()[0]];
  return detail::grows_with_p(flops_of_a_rank(least), flops_of_a_rank(most),
                              static_cast<double>(most.ledger.p) / least.ledger.p);
}

/// For two runs of one command. An MPI program declares no size that would show it.
bool has_size_per_rank(const Run& few, const Run& many) {
  const double p_factor = static_cast<double>(many.ledger.p) / few.ledger.p;
  // A rank that holds the whole problem holds as much on any number of ranks.
  const auto bytes_of = [](const Ledger& ledger) {
    return ledger.other_bytes > 0 ? ledger.other_bytes : ledger.rank_bytes();
  };
  return few.ledger.is_from_mpi_calls &&
         detail::is_constant_per_rank(flops_of_a_rank(few), flops_of_a_rank(many), p_factor) &&
         detail::is_constant_per_rank(bytes_of(few.ledger), bytes_of(many.ledger), p_factor);
}

std::vector<Series> sort_into_series(const std::vector<Run>& runs, const Model* model) {
  Places order(runs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t place) {
    const Run& run = runs[place];
    return std::tuple(run.ledger.p, run.origin == Origin::fitted, run.origin != Origin::rehearsed);
  });
  const bool is_model_weak = model != nullptr && model->is_weak_scaling;
  if (is_model_weak && model->ranges.size() <= 1) return {{true, order, {}}};

  std::vector<Places> problems;
  for (const std::size_t place : order) {
    const auto found = std::ranges::find_if(problems, [&](const Places& others) {
      return is_same_problem(runs[others[0]], runs[place]);
    });
    (found == problems.end() ? problems.emplace_back() : *found).push_back(place);
  }
  if (is_weak_scaling(runs, problems)) return {{true, order, {}}};
  std::vector<Series> series;
  series.reserve(problems.size());
  for (Places& places : problems) {
    const bool is_weak =
        is_model_weak || has_size_per_rank(runs[places.front()], runs[places.back()]);
    series.push_back({is_weak, std::move(places), {}});
  }
  return series;
}

void add_scalings(Series& series, const Study& study, const PredictOptions& options) {
  for (std::size_t machine = 0; machine < study.machines.size(); ++machine) {
    std::vector<Prediction> predictions;
    predictions.reserve(series.runs.size());
    for (const std::size_t place : series.runs) {
      predictions.push_back(study.runs[place].on_machines[machine].prediction);
      predictions.back().rows = std::vector<PredictionRow>();
    }
    const bool has_gpu_work = std::ranges::any_of(predictions, &Prediction::has_gpu_work);
    series.scalings.push_back(compare_rank_counts(
        std::move(predictions), options.ranks_per_node_of(study.machines[machine], has_gpu_work),
        series.is_weak_scaling));
  }
}

}  // namespace

std::optional<std::size_t> Series::largest_efficient(std::size_t machine) const {
  const std::vector<ScalingRow>& rows = scalings[machine].rows;
  std::optional<std::size_t> largest;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const bool is_repeat = place > 0 && rows[place].prediction.p == rows[place - 1].prediction.p;
    if (!is_repeat && rows[place].memory_fit != MemoryFit::exceeds &&
        rows[place].prediction.known_seconds() &&
        rows[place].efficiency >= Scaling::least_efficiency)
      largest = place;
  }
  return largest;
}

const Series& Study::series_of(std::size_t run) const {
  return *std::ranges::find_if(
      series, [&](const Series& each) { return std::ranges::count(each.runs, run) > 0; });
}

Study Study::of(const StudyRequest& request) {
  if (request.machines.empty()) throw UsageError("a study needs a machine");
  if (request.ledger_paths.empty() && !request.model)
    throw UsageError("a study needs a ledger or a model");
  Study study;
  study.machines = request.machines;
  study.are_machines_assumed = request.are_machines_assumed;
  for (const std::string& path : request.ledger_paths)
    study.runs.push_back(Run::of(path, request.machines, request.options));
  study.focus = largest_of(study.runs);
  const std::size_t ledger_count = study.runs.size();
  if (request.model) add_fitted_runs(study, request, *request.model);
  require_one_program(study.runs);

  // A partial run gets a series of its own, since it would look like a fast run among the others.
  std::vector<Series> all = sort_into_series(study.runs, request.model ? &*request.model : nullptr);
  for (Series& series : all) {
    const auto is_partial = [&](std::size_t place) { return study.runs[place].ledger.is_partial; };
    for (const std::size_t place : series.runs) {
      if (is_partial(place)) study.series.push_back({false, {place}, {}});
    }
    std::erase_if(series.runs, is_partial);
    if (!series.runs.empty()) study.series.push_back(std::move(series));
  }
  for (Series& series : study.series) add_scalings(series, study, request.options);

  // A rehearsal by processes is mostly too small to be of interest itself.
  const bool asks_beyond =
      request.model && request.model->timing.is_from_mpi_calls && !request.rank_counts.empty();
  if (request.model && (ledger_count == 0 || !request.parameters.empty() || asks_beyond)) {
    study.focus = ledger_count + study.allocations[0].described();
  }
  return study;
}

}  // namespace bsp
