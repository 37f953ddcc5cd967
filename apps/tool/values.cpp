#include "tool/values.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>

#include "common/command_line.hpp"
#include "common/parse.hpp"

namespace apps::tool {
namespace {

constexpr int most_counted = 1 << 24;

std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t begin = 0; begin <= text.size();) {
    const std::size_t end = std::min(text.find(',', begin), text.size());
    items.emplace_back(bsp::trimmed(text.substr(begin, end - begin)));
    begin = end + 1;
  }
  return items;
}

int parse_count(const char* option, std::string_view text) {
  const double count = parse_all<double>(text).value_or(0);
  if (!(count >= 1 && count <= most_counted) || count != std::floor(count)) {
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

}  // namespace

std::vector<int> parse_counts(const char* option, const std::string& text) {
  std::set<int> counts;
  for (const std::string& item : split_at_commas(text)) {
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
    Assignment& assignment =
        assignments.emplace_back(Assignment{name, split_at_commas(text.substr(equals + 1)), {}});
    for (const std::string& item : assignment.texts) {
      const auto value = parse_all<double>(item);
      if (!value || !std::isfinite(*value))
        throw WrongUsage(fmt::format("--set {}: {} is not a number", name, bsp::excerpt(item)));
      assignment.values.push_back(*value);
    }
  }
  return assignments;
}

}  // namespace apps::tool
