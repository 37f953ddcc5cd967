#include "bench/results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bsp/report/table.hpp>

namespace apps::bench {
namespace {

using bsp::report::format_seconds;

struct Goal {
  std::optional<double> ratio;
  std::optional<double> added_seconds;
};

Goal goal_in(const Setting& setting, const Goals& goals) {
  const auto& [ranks, nodes, cores, mpi] = setting;
  if (nodes == 1 && ranks == 2) return {goals.node, goals.added_seconds};
  if (nodes == 1 && ranks >= 8 && ranks > cores) return {goals.crowded, std::nullopt};
  if (nodes == ranks && ranks == 2) return {goals.two_hosts, std::nullopt};
  if (nodes == ranks && ranks >= 16) return {goals.scale, std::nullopt};
  return {};
}

}  // namespace

std::string as_table(const Setting& setting, const SuiteResults& results) {
  const bool has_rivals = std::ranges::any_of(results.results, [](const Result& result) {
    return result.times.boost_seconds || result.times.one_sided_seconds;
  });
  std::vector<std::string> headings{results.suite->title, "bsp", results.suite->baseline, "ratio",
                                    "goal"};
  if (has_rivals) headings.insert(headings.end(), {"Boost.MPI", "one-sided"});
  bsp::report::Table table(headings);
  for (const auto& [test, times] : results.results) {
    const Goal goal = goal_in(setting, test->goals);
    std::vector<std::string> row{test->name, format_seconds(times.ours_seconds),
                                 format_seconds(times.baseline_seconds),
                                 fmt::format("{:.2f}", times.ours_seconds / times.baseline_seconds),
                                 goal.ratio ? fmt::format("{:.2f}", *goal.ratio) : "-"};
    if (goal.added_seconds) row.back() = "+" + format_seconds(goal.added_seconds);
    if (has_rivals) {
      row.insert(row.end(),
                 {format_seconds(times.boost_seconds), format_seconds(times.one_sided_seconds)});
    }
    table.add(row);
  }
  return table.text(84);
}

std::string as_json(const Setting& setting, const std::vector<SuiteResults>& results) {
  using Json = nlohmann::ordered_json;
  Json cases = Json::array();
  for (const auto& [suite, rows] : results) {
    for (const auto& [test, times] : rows) {
      Json& entry =
          cases.emplace_back(Json{{"table", suite->title},
                                  {"name", test->name},
                                  {"baseline", suite->baseline},
                                  {"bsp_seconds", times.ours_seconds},
                                  {"baseline_seconds", times.baseline_seconds},
                                  {"ratio", times.ours_seconds / times.baseline_seconds}});
      const Goal goal = goal_in(setting, test->goals);
      for (const auto& [key, value] : {std::pair("goal", goal.ratio),
                                       {"goal_added_seconds", goal.added_seconds},
                                       {"boost_seconds", times.boost_seconds},
                                       {"one_sided_seconds", times.one_sided_seconds}}) {
        if (value) entry[key] = *value;
      }
    }
  }
  return Json{
      {"ranks", setting.ranks}, {"nodes", setting.nodes}, {"mpi", setting.mpi}, {"cases", cases}}
      .dump(2);
}

}  // namespace apps::bench
