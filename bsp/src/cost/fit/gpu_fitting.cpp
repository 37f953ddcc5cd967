#include "cost/fit/gpu_fitting.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

#include "cost/fit/amounts.hpp"

namespace bsp::detail {
namespace {

/// Finds the laws of one kernel's launches or copies in one part.
class OperationFitter {
 public:
  /// `supersteps` has the part's "S" at each of `finder.points()`.
  OperationFitter(Model& model, std::size_t part, std::size_t place, const LawFinder& finder,
                  std::span<const double> supersteps)
      : model_(model), part_(part), place_(place), finder_(finder), supersteps_(supersteps) {
    for (const RunSummary& run : model.runs) {
      seen_.push_back(amounts_of(run.parts[part].gpu_loads, place));
      seen_.back()["S"] = supersteps[seen_.size() - 1];
    }
  }

  void fit() {
    std::vector<std::string> earlier{"S"};
    for (const std::string name : operation_amount_names) {
      std::erase_if(earlier, [&](const std::string& other) { return is_parameter(other); });
      const std::optional<Law> multiple = multiple_of_any(name, earlier);
      Law law = multiple ? *multiple : search(name);
      if (law.formula.text() != "0" || name == "count")
        model_.parts[part_].gpu[place_].laws[name] = std::move(law);
      // Flops come last, since a multiple of the items or the count reads better.
      earlier.insert(name == "flops" ? earlier.end() : earlier.begin(), name);
    }
  }

 private:
  /// A formula would take such a name for the parameter.
  [[nodiscard]] bool is_parameter(const std::string& name) const {
    return model_.runs[0].variables.contains(name);
  }

  [[nodiscard]] bool varies(const std::string& name) const {
    return std::ranges::any_of(
        seen_, [&](const Variables& seen) { return seen.at(name) != seen_[0].at(name); });
  }

  /// Most kernels declare so much for each item. One law then serves all their figures, which keep
  /// their ratios at any size.
  [[nodiscard]] std::optional<Law> multiple_of_any(const std::string& name,
                                                   const std::vector<std::string>& others) const {
    constexpr std::ptrdiff_t least_runs = 3;
    const auto has_it = [&](const Variables& seen) { return seen.at(name) > 0; };
    if (std::ranges::count_if(seen_, has_it) < least_runs || !varies(name)) return std::nullopt;
    const Variables& first = *std::ranges::find_if(seen_, has_it);
    for (const std::string& other : others) {
      if (first.at(other) == 0) continue;
      const double factor = first.at(name) / first.at(other);
      const auto holds = [&](const Variables& seen) {
        return std::abs((factor * seen.at(other)) - seen.at(name)) <= 1e-9 * seen.at(name);
      };
      if (!std::ranges::all_of(seen_, holds)) continue;
      return Law{.formula = Formula(factor == 1 ? other : fmt::format("{:.12g}*{}", factor, other)),
                 .is_exact = true};
    }
    return std::nullopt;
  }

  [[nodiscard]] Law search(const std::string& name) const {
    LawFinder::Question question;
    for (const Variables& seen : seen_) question.values.emplace_back(seen.at(name));
    const std::string repeats = name == "count" ? "S" : "count";
    if (!is_parameter(repeats) && varies(repeats)) {
      question.repeats = driver(repeats);
      question.drivers = {*question.repeats};
    }
    return finder_.find(question);
  }

  [[nodiscard]] LawFinder::Driver driver(const std::string& name) const {
    LawFinder::Driver driver{name, {}, 1};
    for (const Variables& seen : seen_) driver.values.push_back(seen.at(name));
    for (std::size_t point = seen_.size(); point < supersteps_.size(); ++point) {
      driver.values.push_back(
          ModelPoint(model_, finder_.points()[point])
              .operation_amounts(part_, place_, Estimate::exactly(supersteps_[point]))
              .likely.at(name));
    }
    return driver;
  }

  Model& model_;
  std::size_t part_;
  std::size_t place_;
  const LawFinder& finder_;
  std::span<const double> supersteps_;
  std::vector<Variables> seen_;
};

/// Launches whose flops for each byte differ widely are different kernels, which may grow apart.
void warn_of_shared_names(Model& model, std::size_t part) {
  constexpr double widest_ratio = 16;
  std::map<std::size_t, Interval> intensities;
  for (const GpuLoad& load : model.runs[0].parts[part].gpu_loads) {
    for (const auto& [place, count, launch] : load) {
      if (launch.bytes == 0) continue;
      // Below one flop a byte all kernels wait for memory alike.
      const double intensity = std::max(1.0, launch.flops / launch.bytes);
      Interval& range =
          intensities.try_emplace(place, Interval{intensity, intensity}).first->second;
      range = {std::min(range.low, intensity), std::max(range.high, intensity)};
    }
  }
  for (const auto& [place, range] : intensities) {
    if (range.high <= widest_ratio * range.low) continue;
    std::string warning = fmt::format(
        "the launches of {} differ widely in their flops for each byte, and share one law; if they "
        "are different kernels, give each a name",
        excerpt(model.parts[part].gpu[place].typical.kernel));
    if (std::ranges::count(model.warnings, warning) == 0)
      model.warnings.push_back(std::move(warning));
  }
}

}  // namespace

void fit_gpu_work(Model& model, std::size_t part, const LawFinder& finder) {
  if (model.parts[part].gpu.empty()) return;
  std::vector<double> supersteps;
  supersteps.reserve(finder.points().size());
  for (const RunSummary& run : model.runs)
    supersteps.push_back(amounts_of(run.parts[part].steps, "").at("S"));
  for (const Variables& point : std::span(finder.points()).subspan(model.runs.size()))
    supersteps.push_back(ModelPoint(model, point).amounts(part).likely.at("S"));
  for (std::size_t place = 0; place < model.parts[part].gpu.size(); ++place)
    OperationFitter(model, part, place, finder, supersteps).fit();
  warn_of_shared_names(model, part);
}

bool only_drives_a_gpu(const Model& model, std::size_t part) {
  constexpr double most_from_cold_caches_seconds = 50e-6;
  const ModelPart& own = model.parts[part];
  if (!model.has_gpu_work() || own.laws.contains("W") || own.laws.contains("bytes")) return false;
  std::multimap<double, double, std::greater<>> seconds_by_memory;
  for (const RunSummary& run : model.runs) {
    const Variables amounts = amounts_of(run.parts[part].steps, "");
    if (amounts.at("S") > 0 && run.memory.contains("device_memory"))
      seconds_by_memory.emplace(run.memory.at("device_memory"),
                                amounts.at("compute") / amounts.at("S"));
  }
  if (seconds_by_memory.empty()) return false;
  const auto all_seconds = seconds_by_memory | std::views::values;
  const double most_seconds = std::ranges::min(all_seconds) + most_from_cold_caches_seconds;
  // Work on data would show most in the fullest runs. One of them may have been interrupted.
  return std::ranges::count_if(all_seconds | std::views::take(3),
                               [&](double seconds) { return seconds < most_seconds; }) >= 2;
}

}  // namespace bsp::detail
