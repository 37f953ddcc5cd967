#include "report/law_plots.hpp"

#include <cmath>

#include <fmt/format.h>

#include "cost/fit/amounts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

using detail::OrderedJson;

constexpr std::size_t most_plotted_parts = 40;
constexpr std::size_t most_plotted_groups = 120;

/// The amounts of one part, or the sizes of memory, at the runs and at the points asked about.
struct PlottedAmounts {
  std::vector<Variables> observed;
  std::vector<detail::Scenarios> predicted;
};

class LawPlotter {
 public:
  LawPlotter(const Study& study, const Model& model)
      : model_(model),
        axis_(model.ranges.contains("p") || model.ranges.empty() ? "p"
                                                                 : model.ranges.begin()->first) {
    for (const Run& run : study.runs) {
      if (run.origin != Origin::fitted) continue;
      Variables variables = run.ledger.parameters;
      variables["p"] = run.ledger.p;
      asked_.emplace_back(model, variables);
    }
  }

  [[nodiscard]] OrderedJson json() const {
    OrderedJson groups = OrderedJson::array();
    const auto seconds = [&](std::size_t part) {
      // The host's time says little about a part with GPU work.
      return model_.parts[part].gpu.empty() ? asked_.back().amounts(part).likely.at("compute")
                                            : HUGE_VAL;
    };
    const std::vector<std::size_t> places =
        heaviest(model_.parts.size(), most_plotted_parts, seconds);
    for (const std::size_t place : places) {
      const ModelPart& part = model_.parts[place];
      PlottedAmounts amounts;
      for (const RunSummary& run : model_.runs)
        amounts.observed.push_back(detail::observed_amounts(model_, run, place));
      for (const detail::ModelPoint& point : asked_)
        amounts.predicted.push_back(point.amounts(place));
      groups.push_back(group(shortened(name_of(part.phase, part.label)), part.laws,
                             {"S", "W", "H", "compute"}, amounts));
      for (std::size_t operation = 0;
           operation < part.gpu.size() && groups.size() < most_plotted_groups; ++operation) {
        groups.push_back(group(name_of(part, part.gpu[operation].typical), part.gpu[operation].laws,
                               {"count", "flops", "bytes"},
                               operation_amounts(place, operation, amounts)));
      }
    }
    PlottedAmounts sizes;
    for (const RunSummary& run : model_.runs) sizes.observed.push_back(run.memory);
    for (const detail::ModelPoint& point : asked_) sizes.predicted.push_back(point.memory());
    groups.insert(groups.begin(), group("the fullest rank", model_.memory,
                                        {"memory", "buffers", "device_memory"}, sizes));
    return {{"axis", axis_},
            {"problem", line_name(asked_.back().variables(), "p")},
            {"groups", groups},
            {"left_out", model_.parts.size() - places.size()}};
  }

 private:
  [[nodiscard]] PlottedAmounts operation_amounts(std::size_t part, std::size_t place,
                                                 const PlottedAmounts& of_part) const {
    PlottedAmounts amounts;
    for (std::size_t run = 0; run < model_.runs.size(); ++run) {
      amounts.observed.push_back(detail::amounts_of(model_.runs[run].parts[part].gpu_loads, place));
      amounts.observed.back()["S"] = of_part.observed[run].at("S");
    }
    for (std::size_t point = 0; point < asked_.size(); ++point)
      amounts.predicted.push_back(
          asked_[point].operation_amounts(part, place, of_part.predicted[point].of("S")));
    return amounts;
  }

  /// The values of the variables but one, such as "n = 512".
  [[nodiscard]] std::string line_name(const Variables& variables,
                                      const std::string& left_out) const {
    std::string name;
    for (const auto& [other, range] : model_.ranges) {
      if (other != left_out)
        name += fmt::format("{}{} = {:g}", name.empty() ? "" : ", ", other, variables.at(other));
    }
    return name;
  }

  [[nodiscard]] OrderedJson group(const std::string& title, const std::map<std::string, Law>& laws,
                                  std::initializer_list<const char*> names,
                                  const PlottedAmounts& amounts) const {
    OrderedJson plots = OrderedJson::array();
    for (const char* name : names) {
      const auto found = laws.find(name);
      if (found == laws.end()) continue;
      const Law& law = found->second;
      OrderedJson seen = OrderedJson::array();
      for (std::size_t run = 0; run < model_.runs.size(); ++run) {
        Variables variables = model_.runs[run].variables;
        variables.insert(model_.constants.begin(), model_.constants.end());
        variables.insert(amounts.observed[run].begin(), amounts.observed[run].end());
        if (!amounts.observed[run].contains(name)) continue;
        seen.push_back({line_name(variables, axis_), variables.at(axis_),
                        amounts.observed[run].at(name), law.formula(variables)});
      }
      OrderedJson asked = OrderedJson::array();
      for (std::size_t point = 0; point < asked_.size(); ++point) {
        const Estimate estimate = amounts.predicted[point].of(name);
        if (estimate.known())
          asked.push_back({asked_[point].variables().at(axis_), estimate.value,
                           estimate.interval.low, estimate.interval.high});
      }
      plots.push_back({{"name", name},
                       {"formula", shortened(law.formula.text())},
                       {"verdict", verdict_on(law)},
                       {"seen", seen},
                       {"asked", asked}});
    }
    return {{"title", title}, {"plots", plots}};
  }

  const Model& model_;
  std::string axis_;
  std::vector<detail::ModelPoint> asked_;
};

}  // namespace

OrderedJson law_plots(const Study& study, const Model& model) {
  return LawPlotter(study, model).json();
}

}  // namespace bsp::report
