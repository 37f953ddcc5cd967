#include "cost/fit/memory_fitting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cost/fit/amounts.hpp"
#include "cost/laws/peak_law.hpp"

namespace bsp::detail {
namespace {

/// A rank's share of the job's data, up to a constant factor.
Formula load_of(std::vector<FitVariable> variables) {
  std::erase_if(variables, [](const FitVariable& variable) { return variable.is_iteration_count; });
  std::string text = "1";
  const bool is_divided = std::ranges::none_of(variables, &FitVariable::is_per_rank);
  for (const auto& [name, dimension, is_per_rank, is_iteration_count] : variables) {
    if (name != "p") text += fmt::format("*{}^{}", name, dimension);
    if (name == "p" && is_divided) text += "/p";
  }
  return Formula(text);
}

/// Adds a rival with what the runs could hide: as much data as their scatter, and a few words for
/// each rank at a time when less else is held.
void allow_for_hidden_growth(Law& memory, const std::string& name, std::span<const RunSummary> runs,
                             const Formula& load, double scatter) {
  constexpr int hidden_bytes_for_each_rank = 96;
  std::string text = fmt::format("({}) + {}*p", memory.formula.text(), hidden_bytes_for_each_rank);
  if (scatter > 0 && load.variable_names() != std::vector<std::string>{"p"}) {
    const RunSummary& fullest = *std::ranges::max_element(runs, {}, [&](const RunSummary& run) {
      return run.memory.contains(name) ? load(run.variables) : 0;
    });
    text += fmt::format(" + {:.3g}{}", scatter * fullest.memory.at(name) / load(fullest.variables),
                        load.text().substr(1));
  }
  memory.rivals.emplace_back(text);
}

/// Whether one rank holds much more than any other, as one that reads all the input does.
bool has_one_full_rank(std::span<const RunSummary> runs) {
  constexpr double most_share_of_others = 0.8;
  const auto bytes_of = [](const RunSummary& run) {
    return run.memory.at("memory") + run.memory.at("buffers");
  };
  const double most_bytes = bytes_of(*std::ranges::max_element(runs, {}, bytes_of));
  // In a small run the difference may be that of some fixed cost.
  return std::ranges::any_of(runs, [&](const RunSummary& run) {
    const auto others = run.memory.find("other_memory");
    return others != run.memory.end() && bytes_of(run) > most_bytes / 4 &&
           others->second < most_share_of_others * bytes_of(run);
  });
}

/// Buffers come and go with the protocol. If no law explains them, they may be as large as ever.
void allow_for_erratic_buffers(Law& buffers, std::span<const RunSummary> runs) {
  constexpr double useless_error = 0.5;
  if (buffers.error < useless_error) return;
  double most_bytes = 0;
  for (const RunSummary& run : runs) most_bytes = std::max(most_bytes, run.memory.at("buffers"));
  buffers.rivals.emplace_back(fmt::format("{:.0f}", most_bytes));
}

}  // namespace

void fit_memory(Model& model, const LawFinder& finder, std::span<const FitVariable> variables,
                bool is_counted) {
  const Formula load = load_of({variables.begin(), variables.end()});
  std::vector<double> loads;
  loads.reserve(model.runs.size());
  for (const RunSummary& run : model.runs) loads.push_back(load(run.variables));
  for (const std::string name : memory_names) {
    if (name == "other_memory" && !has_one_full_rank(model.runs)) continue;
    const bool is_peak = (is_counted && name != "working_set") || name == "device_memory";
    LawFinder::Question question{{}, is_peak ? Noise::none : Noise::measured};
    for (const RunSummary& run : model.runs) {
      const auto found = run.memory.find(name);
      question.values.push_back(found == run.memory.end() ? std::nullopt
                                                          : std::optional(found->second));
    }
    if (std::ranges::count(question.values, std::optional<double>()) == std::ssize(model.runs))
      continue;
    Law law = is_peak ? find_peak_law(finder, question, loads) : finder.find(question);
    if (law.formula.text() != "0") model.memory[name] = std::move(law);
  }
  // A resident size goes by pages, and by what the allocator keeps.
  constexpr double scatter_of_resident_sizes = 0.1;
  for (auto& [name, law] : model.memory) {
    if (name == "buffers") allow_for_erratic_buffers(law, model.runs);
    if (law.is_exact || (name != "memory" && name != "other_memory")) continue;
    allow_for_hidden_growth(law, name, model.runs, load,
                            is_counted ? std::min(law.error, 0.01) : scatter_of_resident_sizes);
  }
}

}  // namespace bsp::detail
