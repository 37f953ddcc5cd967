#include "cost/import/job_size.hpp"

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <limits>
#include <ranges>
#include <vector>

#include <bsp/core/units.hpp>

#include "cost/import/benchmark_log.hpp"

namespace bsp::detail::importer {
namespace {

using Units = std::initializer_list<std::string_view>;

int count_in(std::string_view digits) {
  constexpr std::size_t most_digits = 7;
  if (digits.size() > most_digits || !std::ranges::all_of(digits, is_digit)) return 0;
  return static_cast<int>(to_whole_number(digits).value_or(0));
}

/// The count in "16nodes" or "nodes16", or else in "16-nodes" or "nodes-16". The name's first and
/// last units show on which side the counts stand. If both sides are possible, it is 0.
int count_of(const std::vector<std::string>& parts, Units units) {
  for (const std::string_view part : parts) {
    for (const std::string_view unit : units) {
      if (part == unit) continue;
      int count = 0;
      if (part.ends_with(unit)) count = count_in(part.substr(0, part.size() - unit.size()));
      // "node16" is a host.
      if (part.starts_with(unit) && unit != "node") count = count_in(part.substr(unit.size()));
      if (count > 0) return count;
    }
  }
  const auto unit = std::ranges::find_first_of(parts, units);
  if (unit == parts.end()) return 0;
  const auto count_beside = [&](auto place, std::ptrdiff_t side) {
    const std::ptrdiff_t at = place - parts.begin() + side;
    return at >= 0 && at < std::ssize(parts) ? count_in(parts[at]) : 0;
  };
  const Units all{"node", "nodes", "ranks", "procs", "tasks", "np", "ppn"};
  const auto first = std::ranges::find_first_of(parts, all);
  const auto last = std::ranges::find_first_of(parts | std::views::reverse, all).base() - 1;
  if (count_beside(first, -1) == 0) return *unit == "node" ? 0 : count_beside(unit, 1);
  return count_beside(last, 1) == 0 ? count_beside(unit, -1) : 0;
}

JobSize size_in_name(const std::string& name) {
  const std::vector<std::string> parts = name_parts(name);
  JobSize size{count_of(parts, {"nodes", "node"}),
               count_of(parts, {"ranks", "procs", "tasks", "np"})};
  std::string joined;
  for (const std::string& part : parts) joined += part;
  for (const std::string_view one : {"intranode", "onenode", "singlenode"}) {
    if (size.nodes == 0 && joined.find(one) != std::string::npos) size.nodes = 1;
  }
  const auto by_ppn = std::int64_t{size.nodes} * count_of(parts, {"ppn"});
  if (size.ranks == 0 && by_ppn <= std::numeric_limits<int>::max())
    size.ranks = static_cast<int>(by_ppn);
  return size;
}

}  // namespace

JobSize JobSize::from_path(const std::string& path) {
  const std::filesystem::path file(path);
  const JobSize own = size_in_name(file.filename());
  if (own.nodes > 0) return own;
  const JobSize folder = size_in_name(file.parent_path().filename());
  return {folder.nodes, own.ranks > 0 ? own.ranks : folder.ranks};
}

}  // namespace bsp::detail::importer
