#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/classic.hpp"
#include "cost/protocol.hpp"
#include "cost/refined.hpp"

namespace bsp {
namespace {

using namespace detail;

/// Beyond this factor from the ledgers, a prediction says that it is a long way out.
constexpr double far_factor = 100;

bool uses(const Formula& formula, const std::string& name) {
  return std::ranges::count(formula.variable_names(), name) > 0;
}

bool uses(const Model& model, const std::string& name) {
  return model.ranges.contains(name) || uses(model.memory.formula, name) ||
         std::ranges::any_of(model.parts, [&](const ModelPart& part) {
           return std::ranges::any_of(
               part.formulas, [&](const auto& item) { return uses(item.second.formula, name); });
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
    if (variables[name] > far_factor * range.high || variables[name] < range.low / far_factor)
      warnings.push_back(
          fmt::format("{} is more than {:g} times outside the {:g} to {:g} that were fitted", name,
                      far_factor, range.low, range.high));
  }
  return variables;
}

/// A part's formulas with the numbers filled in.
class Amounts {
 public:
  Amounts(const ModelPart& part, Variables variables) : part_(part), p_(variables.at("p")) {
    for (const char* name : {"S", "W", "H"})
      variables[name] = values_[name] = evaluate(name, variables);
    for (const auto& [name, fitted] : part.formulas)
      values_.try_emplace(name, evaluate(name, variables));
    if (!part.formulas.contains("shared")) values_["addressed"] = values_["H"];
    values_["members"] = part.formulas.contains("members")
                             ? std::clamp(std::round(values_["members"]), 1.0, p_)
                             : p_;
    if (values_["members"] == 1) values_["H"] = values_["addressed"] = 0;
    stage_long_shares();
  }

  [[nodiscard]] double operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? 0 : found->second;
  }

  /// Of its mean superstep.
  [[nodiscard]] Exchange exchange(int ranks_per_node) const {
    const Amounts& of = *this;
    const double count = of["S"];
    const Addressed addressed{of["addressed"] / count, of["volume"] / count,
                              std::min(of["partners"], of["members"] - 1)};
    std::optional<Shares> shares;
    if (of["shared"] > 0)
      shares = {of["shared"], std::clamp(of["sharers"], 1.0, of["members"]),
                part_.are_shares_reduced, addressed};
    return {Layout::of(of["members"], ranks_per_node),
            std::nullopt,
            part_.method,
            addressed,
            of["requests"] / count,
            shares,
            part_.collective == "split",
            addressed.h / std::max(count, 1.0)};
  }

 private:
  [[nodiscard]] double evaluate(const std::string& name, const Variables& variables) const {
    const auto found = part_.formulas.find(name);
    return found == part_.formulas.end() ? 0 : std::max(0.0, found->second.formula(variables));
  }

  /// A value that was short in every ledger may be long here, and then its collective takes two
  /// supersteps, in which each rank handles a block.
  void stage_long_shares() {
    constexpr std::array<std::string_view, 5> staged{"broadcast", "all_reduce", "reduce",
                                                     "inclusive_scan", "exclusive_scan"};
    const double members = values_["members"];
    if (std::ranges::count(staged, part_.collective) == 0 || members <= 2 ||
        values_["shared"] < two_stage_bytes)
      return;
    values_["S"] *= 2;
    values_["H"] = values_["addressed"] =
        values_["S"] * std::exchange(values_["shared"], 0) / 8 * (members - 1) / members;
    values_["partners"] = members - 1;
    values_["volume"] = 0;
  }

  const ModelPart& part_;
  double p_;
  Variables values_;
};

/// Prices a model's parts with the refined model.
class PartPricer {
 public:
  PartPricer(const Model& model, const Machine& machine, const Node& node, int p,
             const PredictOptions& options, Footprint footprint)
      : target_(machine, node, p, options, footprint),
        // A model's compute is for data in the first cache.
        recording_{model.rates, model.busy_cores, 0},
        recorder_speed_(recording_.speed(machine, node).value_or(target_.speed())) {}

  void reprice(Cost& cost, const ModelPart& part, const Amounts& amounts) {
    const double count = amounts["S"];
    cost.classic_seconds = cost.predicted_seconds;
    cost.compute_seconds = cost.communication_seconds = cost.latency_seconds = 0;
    const Exchange exchange = amounts.exchange(target_.ranks_per_node());
    const auto [communication, latency] = target_.network().price(exchange);
    double compute =
        count * target_.untimed_seconds(amounts["W"] / count, amounts["bytes"] / count, exchange);
    if (const auto timed = part.formulas.find("compute"); timed != part.formulas.end()) {
      compute = target_.speed().rescale(amounts["compute"], amounts["bytes"], recorder_speed_);
      timed_seconds_ += compute;
      doubtful_seconds_ += compute * timed->second.error;
    }
    add_seconds(cost, compute, count * communication, count * latency);
  }

  void conclude(Prediction& prediction) const {
    const bool is_timed = timed_seconds_ > 0;
    target_.conclude(prediction, is_timed ? &recording_ : nullptr,
                     is_timed ? 2 * doubtful_seconds_ / timed_seconds_ : 0);
  }

 private:
  Target target_;
  Recording recording_;
  CoreSpeed recorder_speed_;
  double timed_seconds_ = 0;
  double doubtful_seconds_ = 0;
};

Prediction start_prediction(const Machine& machine, int p) {
  if (p < 1) throw UsageError(fmt::format("a prediction needs at least 1 rank, not {}", p));
  Prediction prediction;
  prediction.p = p;
  prediction.machine = classic_machine(machine, p);
  prediction.warnings = machine.warnings;
  return prediction;
}

}  // namespace

Prediction predict(const Model& model, const Machine& machine, int p, const Variables& parameters,
                   const PredictOptions& options) {
  Prediction prediction = start_prediction(machine, p);
  const Machine& classic = prediction.machine;
  const Variables variables = variables_for(model, p, parameters, prediction.warnings);
  prediction.memory_bytes = std::max(0.0, model.memory.formula(variables));
  prediction.w_is_timed =
      std::ranges::none_of(model.parts,
                           [](const ModelPart& part) { return part.formulas.contains("W"); }) &&
      std::ranges::any_of(model.parts,
                          [](const ModelPart& part) { return part.formulas.contains("compute"); });
  const double set_bytes = model.working_set.formula(variables);
  const Footprint footprint{prediction.memory_bytes,
                            set_bytes > 0 ? set_bytes : prediction.memory_bytes};
  std::optional<PartPricer> pricer;
  if (const Node* node = node_to_refine_on(machine, options))
    pricer.emplace(model, machine, *node, p, options, footprint);

  double count = 0;
  for (const ModelPart& part : model.parts) {
    const Amounts amounts(part, variables);
    if (amounts["S"] == 0) continue;
    Cost cost;
    cost.supersteps = static_cast<std::uint64_t>(std::clamp(std::round(amounts["S"]), 1.0, 0x1p62));
    cost.w = prediction.w_is_timed ? amounts["compute"] * classic.r : amounts["W"];
    cost.h = amounts["H"];
    add_seconds(cost, cost.w / classic.r, classic.g * cost.h, classic.l * amounts["S"]);
    if (pricer) pricer->reprice(cost, part, amounts);
    prediction.rows.push_back({{part.phase, part.label, "", part.collective, {}}, cost});

    count += amounts["S"];
    prediction.w += cost.w;
    prediction.h += cost.h;
    add_seconds(prediction, cost.compute_seconds, cost.communication_seconds, cost.latency_seconds);
    if (cost.classic_seconds)
      prediction.classic_seconds = prediction.classic_seconds.value_or(0) + *cost.classic_seconds;
  }
  prediction.supersteps = static_cast<std::uint64_t>(std::min(std::round(count), 0x1p62));
  pricer ? pricer->conclude(prediction) : conclude_classic(prediction);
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
  // The three terms are what vanishes with l, and then with g.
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
