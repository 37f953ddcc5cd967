#include <array>
#include <set>

#include <bsp/core/error.hpp>
#include <bsp/cost/run.hpp>
#include <bsp/report/export.hpp>

#include "cost/fit/parameters.hpp"
#include "cost/json/json_output.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

using detail::OrderedJson;

constexpr std::array metrics{"S", "W", "H", "compute", "time"};
using Amounts = std::array<double, metrics.size()>;

/// Replaces "->" by a Unicode arrow, since Extra-P takes it to separate the levels of a call path.
std::string without_arrows(std::string text) {
  for (auto at = text.find("->"); at != std::string::npos; at = text.find("->", at))
    text.replace(at, 2, "\u2192");
  return text;
}

std::string call_path_of(const ProfileRow& row) {
  std::string path;
  for (const char byte : without_arrows(row.phase))
    path += byte == '/' ? "->" : std::string(1, byte);
  return (path.empty() ? "" : path + "->") + without_arrows(name_of("", row.label));
}

std::map<std::string, Amounts> amounts_of(const Profile& profile) {
  std::map<std::string, Amounts> by_path;
  for (const ProfileRow& row : profile.rows()) {
    const Timing timing = row.sums.timing.value_or(Timing{});
    const Amounts own{static_cast<double>(row.sums.count), row.sums.w, row.sums.h,
                      timing.compute.largest, timing.seconds};
    Amounts& sum = by_path[call_path_of(row)];
    std::ranges::transform(sum, own, sum.begin(), std::plus{});
  }
  return by_path;
}

}  // namespace

Warnings export_extrap(std::span<const std::string> ledger_paths, OutputFile& output) {
  std::vector<Variables> points;
  std::vector<std::map<std::string, Amounts>> amounts;
  std::set<std::string> call_paths;
  std::size_t metric_count = metrics.size();
  for (const std::string& path : ledger_paths) {
    const Run run = Run::of(path, {});
    if (run.ledger.is_partial)
      throw FileError(path, "is partial: its run did not finish, and would spoil Extra-P's fit");
    points.push_back(detail::as_variables(run.ledger.parameters));
    points.back()["p"] = run.ledger.p;
    detail::require_variables(points.back(), path, points[0], ledger_paths[0]);
    for (const auto& [call_path, sums] : amounts.emplace_back(amounts_of(run.profile)))
      call_paths.insert(call_path);
    const std::size_t lacking = (run.measured ? 0 : 1) + (run.profile.total().timing ? 0 : 1);
    metric_count = std::min(metric_count, metrics.size() - lacking);
  }
  if (points.empty()) return {};

  std::vector<std::string> names = detail::independent_variables(points);
  if (names.empty()) names = {"p"};
  for (std::size_t place = 0; place < points.size(); ++place) {
    OrderedJson parameters;
    for (const std::string& name : names)
      parameters[name] = detail::json_count(points[place].at(name));
    for (const std::string& call_path : call_paths) {
      const Amounts& sums = amounts[place][call_path];
      for (std::size_t metric = 0; metric < metric_count; ++metric) {
        output.write(detail::json_text({{"params", parameters},
                                        {"callpath", call_path},
                                        {"metric", metrics[metric]},
                                        {"value", detail::json_count(sums[metric])}}) +
                     "\n");
      }
    }
  }
  if (points.size() >= 5) return {};
  return {"Extra-P wants five values of each parameter; there are " +
          std::to_string(points.size()) + " ledgers"};
}

}  // namespace bsp::report
