#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/extrapolation/gpu_synthesis.hpp"
#include "cost/extrapolation/model_pricer.hpp"
#include "cost/fit/next_rehearsal.hpp"
#include "cost/pricing/classic.hpp"

namespace bsp {
namespace {

using namespace detail;

/// A variable more than this factor outside the fitted range causes a warning.
constexpr double far_factor = 100;

bool uses(const Formula& formula, const std::string& name) {
  return std::ranges::count(formula.variable_names(), name) > 0;
}

bool uses(const Model& model, const std::string& name) {
  const auto any_uses = [&](const std::map<std::string, Law>& laws) {
    return std::ranges::any_of(laws,
                               [&](const auto& item) { return uses(item.second.formula, name); });
  };
  return model.ranges.contains(name) || any_uses(model.memory) ||
         std::ranges::any_of(model.parts, [&](const ModelPart& part) {
           return any_uses(part.laws) ||
                  std::ranges::any_of(part.gpu, any_uses, &OperationLaws::laws);
         });
}

Variables variables_for(const Model& model, int p, const Variables& parameters,
                        std::vector<std::string>& warnings) {
  if (parameters.contains("p"))
    throw UsageError("p is the number of ranks, and no parameter; use --ranks");
  Variables variables = parameters;
  variables["p"] = p;
  for (const auto& [name, value] : variables) {
    const auto constant = model.constants.find(name);
    if (uses(model, name) ||
        (constant == model.constants.end() ? name == "p" : constant->second == value))
      continue;
    if (constant != model.constants.end())
      throw UsageError(
          fmt::format("{} was {} in all the model's ledgers, so it knows nothing of {}; fit "
                      "ledgers in which it varies",
                      name, constant->second, value));
    std::string known;
    for (const auto& [other, range] : model.ranges) known += (known.empty() ? "" : ", ") + other;
    throw UsageError(
        fmt::format("the model has no parameter {}; its variables are: {}", name, known));
  }
  variables.insert(model.constants.begin(), model.constants.end());
  for (const auto& [name, range] : model.ranges) {
    if (!variables.contains(name))
      throw UsageError(fmt::format("the model needs a value for {}, as in --set {}={:g}", name,
                                   name, range.high));
    if (!(variables[name] > 0))
      throw UsageError(fmt::format("{} is {}, but the model holds only for sizes above zero", name,
                                   variables[name]));
    if (variables[name] > far_factor * range.high || variables[name] < range.low / far_factor)
      warnings.push_back(fmt::format(
          "the value of {} is more than {:g} times outside the {:g} to {:g} that were fitted", name,
          far_factor, range.low, range.high));
  }
  return variables;
}

Prediction start_prediction(const Machine& machine, int p) {
  if (p < 1) throw UsageError(fmt::format("a prediction needs at least 1 rank, not {}", p));
  Prediction prediction;
  prediction.p = p;
  prediction.machine = classic_machine(machine, p);
  prediction.warnings = machine.warnings;
  return prediction;
}

/// The widest of the intervals of the totals and of the memory, as the logarithm of a factor.
double doubt_of(const Prediction& prediction) {
  const auto [supersteps, w, h, seconds, exchange_seconds, gpu_seconds] =
      prediction.estimates.value_or(CostEstimates{});
  const Estimate gpu_memory = prediction.gpu ? prediction.gpu->memory : Estimate{};
  double doubt = 0;
  for (const auto& [value, interval] :
       {supersteps, w, h, seconds, gpu_seconds, prediction.rank_memory(), gpu_memory}) {
    if (interval.high > 0)
      doubt = std::max(doubt, std::log(interval.high / std::max(interval.low, value / 100)));
  }
  return doubt;
}

/// Whether the model was fitted, but by a release that did not check its laws beyond the runs.
bool is_unchecked_at(const Model& model, const Variables& variables) {
  const auto memory = model.memory.find("memory");
  return model.runs.empty() && memory != model.memory.end() && memory->second.error > 0 &&
         std::ranges::any_of(model.ranges, [&](const auto& item) {
           return variables.at(item.first) > item.second.high;
         });
}

/// Replaces the cards that an even division needs by those that the law of device memory does, if
/// that says how one problem divides among ranks.
void find_cards_needed(const ModelPoint& point, GpuPrediction& gpu) {
  const Model& model = point.model();
  if (!gpu.gpus_needed || model.is_weak_scaling || model.constants.contains("p")) return;
  gpu.gpus_needed = least_ranks_to_fit(point, gpu.gpu.memory_bytes);
  gpu.is_need_divided = false;
}

}  // namespace

Prediction predict(const Model& model, const Machine& machine, int p, const Variables& parameters,
                   const PredictOptions& options) {
  Prediction prediction = start_prediction(machine, p);
  const Variables variables = variables_for(model, p, parameters, prediction.warnings);
  const ModelPoint asked(model, variables);
  price_model(asked, machine, options, prediction);
  if (prediction.gpu) find_cards_needed(asked, *prediction.gpu);
  if (is_unchecked_at(model, variables)) {
    prediction.memory_interval = {0, HUGE_VAL};
    prediction.warnings.emplace_back(
        "this model file has no runs, so its laws were not checked by extrapolating; fit its "
        "ledgers again");
  }
  // From this width on a figure may be unknown, or leave open whether the run fits in memory.
  if (model.runs.empty() || doubt_of(prediction) < 0.02) return prediction;
  prediction.next_rehearsal = next_rehearsal(model, variables, [&](const Variables& point) {
    const double ranks = point.at("p");
    Prediction there = start_prediction(machine, static_cast<int>(ranks));
    const ModelPoint at(model, point);
    price_model(at, machine, {.model = CostModel::classic, .gpu = options.gpu}, there);
    // The emulated device takes its memory and its time from the host.
    const GpuPrediction emulated = there.gpu.value_or(GpuPrediction());
    return RehearsalOutlook{
        there.memory_of(there.p).interval.high + (ranks * emulated.memory.interval.high),
        ranks * (recorded_compute_seconds(at) + emulated.on_host_seconds), doubt_of(there)};
  });
  return prediction;
}

Prediction predict(const Formula& seconds, const Machine& machine, int p,
                   const Variables& parameters) {
  Prediction prediction = start_prediction(machine, p);
  prediction.model = "formula";
  const Machine& classic = prediction.machine;
  Variables variables{{"p", p}, {"r", classic.r}, {"g", classic.g}, {"l", classic.l}};
  for (const auto& [name, value] : parameters) {
    if (!variables.try_emplace(name, value).second)
      throw UsageError(
          fmt::format("{0} is no parameter; use --{1}", name, name == "p" ? "ranks" : name));
    if (!uses(seconds, name)) prediction.warnings.push_back("the formula does not use " + name);
  }
  const auto with = [&](double g, double l) {
    variables["g"] = g;
    variables["l"] = l;
    return seconds(variables);
  };
  const double all = with(classic.g, classic.l);
  if (all < 0)
    throw UsageError(fmt::format("the formula gives a negative time, {:g}, at p = {}", all, p));
  // Setting l, and then g too, to zero separates the latency, communication and compute terms.
  try {
    const double without_l = with(classic.g, 0);
    const double compute = with(0, 0);
    add_seconds(prediction, compute, without_l - compute, all - without_l);
  } catch (const UsageError&) {
    prediction.warnings.emplace_back("the formula does not fall into terms of r, g and l");
  }
  prediction.predicted_seconds = all;
  conclude_classic(prediction);
  return prediction;
}

}  // namespace bsp
