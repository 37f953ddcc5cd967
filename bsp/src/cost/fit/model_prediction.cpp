#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/pricing/classic.hpp"
#include "cost/pricing/refined.hpp"

namespace bsp {
namespace {

using namespace detail;

/// A variable more than this factor outside the fitted range causes a warning.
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

/// The values of a part's formulas at one p and one set of parameters.
class Amounts {
 public:
  Amounts(const ModelPart& part, Variables variables) : part_(part), p_(variables.at("p")) {
    const double members = part.formulas.contains("members")
                               ? std::clamp(std::round(evaluate("members", variables)), 1.0, p_)
                               : p_;
    variables["members"] = values_["members"] = members;
    for (const char* name : {"calls", "value", "S", "W", "H"})
      variables[name] = values_[name] = evaluate(name, variables);
    for (const auto& [name, fitted] : part.formulas)
      values_.try_emplace(name, evaluate(name, variables));
    if (!part.formulas.contains("shared")) values_["addressed"] = values_["H"];
    if (members == 1) values_["H"] = values_["addressed"] = 0;
  }

  [[nodiscard]] double operator[](const std::string& name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? 0 : found->second;
  }

  /// The traffic of the part's mean superstep.
  [[nodiscard]] Exchange exchange(int ranks_per_node) const {
    const Amounts& of = *this;
    const double count = of["S"];
    const Addressed addressed{of["addressed"] / count, of["volume"] / count,
                              std::min(of["partners"], of["members"] - 1)};
    std::optional<Shares> shares;
    if (of["shared"] > 0)
      shares = {of["shared"], std::clamp(of["sharers"], 1.0, of["members"]),
                part_.are_shares_reduced, addressed};
    return {Layout::spanning(of["members"], std::clamp(std::round(of["span"]), of["members"], p_),
                             ranks_per_node),
            std::nullopt,
            part_.method,
            addressed,
            of["requests"] / count,
            shares,
            part_.collective,
            addressed.h / std::max(count, 1.0)};
  }

 private:
  [[nodiscard]] double evaluate(const std::string& name, const Variables& variables) const {
    const auto found = part_.formulas.find(name);
    return found == part_.formulas.end() ? 0 : std::max(0.0, found->second.formula(variables));
  }

  const ModelPart& part_;
  double p_;
  Variables values_;
};

double largest_error(const ModelPart& part, std::initializer_list<const char*> names) {
  double largest = 0;
  for (const char* name : names) {
    if (const auto found = part.formulas.find(name); found != part.formulas.end())
      largest = std::max(largest, found->second.error);
  }
  return largest;
}

/// Prices a model's parts with the refined model.
class PartPricer {
 public:
  PartPricer(const Model& model, const Machine& machine, const Node& node, int p,
             const PredictOptions& options, Footprint footprint)
      // The working set is 0 since a model's compute times are for data in the first-level cache.
      : target_(machine, node, p, options, footprint,
                {model.rates, model.busy_cores, 0, model.is_from_one_core}) {}

  void reprice(Cost& cost, const ModelPart& part, const Amounts& amounts) {
    const double count = amounts["S"];
    cost.classic_seconds = cost.predicted_seconds;
    cost.compute_seconds = cost.communication_seconds = cost.latency_seconds = 0;
    Exchange exchange = amounts.exchange(target_.ranks_per_node());
    double compute =
        count * target_.untimed_seconds(amounts["W"] / count, amounts["bytes"] / count, exchange);
    if (part.formulas.contains("compute")) {
      compute = target_.timed_seconds(amounts["compute"], amounts["bytes"]);
      is_timed_ = true;
    }
    exchange.compute_seconds = compute / count;
    const auto [communication, latency] = target_.network().price(exchange);
    add_seconds(cost, compute, count * communication, count * latency);
    doubtful_.compute += compute * largest_error(part, {"compute", "W"});
    doubtful_.traffic +=
        count * (communication + latency) * largest_error(part, {"S", "H", "calls", "value"});
    const Layout& layout = exchange.layout;
    guesses_locality_ |= layout.nodes > 1 && layout.per_node > 1 && exchange.addressed.h > 0 &&
                         exchange.addressed.partners < layout.ranks / 2;
  }

  void conclude(Prediction& prediction) const {
    // The errors are doubled, since they were measured inside the fitted range and grow outside it.
    const auto share = [](double part, double whole) { return whole > 0 ? 2 * part / whole : 0; };
    target_.conclude(
        prediction, is_timed_,
        {share(doubtful_.compute, prediction.compute_seconds),
         share(doubtful_.traffic, prediction.communication_seconds + prediction.latency_seconds)});
    if (!guesses_locality_ || !prediction.interval) return;
    prediction.warnings.emplace_back(
        "a model does not know which partners share a node, and spreads them evenly, which "
        "overprices halos; a rehearsal on that many ranks knows");
    prediction.interval->low *=
        1 - (prediction.communication_seconds / prediction.predicted_seconds);
  }

 private:
  Target target_;
  bool is_timed_ = false;
  bool guesses_locality_ = false;
  /// Each part's time multiplied by its fit error, summed. In seconds, not fractions.
  FitErrors doubtful_;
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
