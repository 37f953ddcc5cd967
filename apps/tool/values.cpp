#include "tool/values.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

#include "common/command_line.hpp"

namespace apps::tool {
namespace {

constexpr int most_counted = 1 << 24;

int parse_count(const char* option, std::string_view text) {
  const std::int64_t count = bsp::to_whole_number(text).value_or(0);
  if (count < 1 || count > most_counted) {
    throw WrongUsage(
        fmt::format("{}: {} is not a whole number from 1 to {}; give one, a list as 4,16,64, or a "
                    "range as 1..4096",
                    option, bsp::excerpt(text), most_counted));
  }
  return static_cast<int>(count);
}

bool is_identifier(std::string_view name) {
  const auto is_part = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, is_part) && (name[0] < '0' || name[0] > '9');
}

/// A parameter may be a count or a size, so only a final B says that it is in bytes.
double parse_parameter(const std::string& name, const std::string& text) {
  if (const auto number = bsp::to_number(text)) return *number;
  if (text.find('=') != std::string::npos)
    throw WrongUsage(fmt::format("--set {}: give {} a --set of its own", name, bsp::excerpt(text)));
  if (!text.ends_with('B'))
    throw WrongUsage(fmt::format("--set {}: {} is not a number", name, bsp::excerpt(text)));
  try {
    return bsp::parse_bytes(text);
  } catch (const bsp::UsageError& error) {
    throw WrongUsage(fmt::format("--set {}: {}", name, error.what()));
  }
}

}  // namespace

std::vector<std::string> split_list(std::string_view option, std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    const std::string& item = items.emplace_back(bsp::trimmed(text.substr(begin, end - begin)));
    if (begin > 0 && item.size() == 3 && item[0] == '0' &&
        item.find_first_not_of("0123456789") == std::string::npos) {
      throw WrongUsage(fmt::format(
          "{}: {} has a thousands separator, but a comma starts the next value; leave it out",
          option, bsp::excerpt(text)));
    }
    begin = end + 1;
  }
  return items;
}

std::vector<int> parse_counts(const char* option, const std::string& text) {
  std::set<int> counts;
  for (const std::string& item : split_list(option, text)) {
    const std::size_t dots = item.find("..");
    const int first = parse_count(option, item.substr(0, dots));
    const int last = dots == std::string::npos ? first : parse_count(option, item.substr(dots + 2));
    if (last < first) throw WrongUsage(fmt::format("{}: the range {} falls", option, item));
    for (int count = first; count < last; count *= 2) counts.insert(count);
    counts.insert(last);
  }
  return {counts.begin(), counts.end()};
}

std::vector<Assignment> parse_assignments(const std::vector<std::string>& texts) {
  std::vector<Assignment> assignments;
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    const std::string name(bsp::trimmed(text.substr(0, equals)));
    if (equals == std::string::npos || !is_identifier(name))
      throw WrongUsage("--set: " + bsp::excerpt(text) + " is not of the form n=1e6");
    if (name == "p") throw WrongUsage("--set: p is the number of ranks; use --ranks");
    if (std::ranges::count(assignments, name, &Assignment::name) > 0)
      throw WrongUsage("--set: " + name + " is given twice");
    Assignment& assignment = assignments.emplace_back(
        Assignment{name, split_list("--set " + name, text.substr(equals + 1)), {}});
    for (std::string& item : assignment.texts) {
      const double value = assignment.values.emplace_back(parse_parameter(name, item));
      if (bsp::to_decimal(item)) continue;
      item = value == std::floor(value) ? fmt::format("{:.0f}", value) : fmt::format("{}", value);
    }
  }
  return assignments;
}

}  // namespace apps::tool
