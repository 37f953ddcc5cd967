#include "cost/fit/parameters.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

using Names = std::vector<std::string>;

std::string identifier_for(std::string name) {
  for (char& c : name) c = std::isalnum(static_cast<unsigned char>(c)) != 0 ? c : '_';
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) name.insert(0, "_");
  constexpr std::array<std::string_view, 15> taken{"members", "calls", "value", "p",   "S",
                                                   "W",       "H",     "min",   "max", "sum",
                                                   "avg",     "log",   "exp",   "abs", "sign"};
  return std::ranges::count(taken, name) > 0 ? name + "_" : name;
}

/// Whether points that agree in `causes` also agree in `name`.
bool follows_from(std::span<const Variables> points, const std::string& name, const Names& causes) {
  std::map<std::vector<double>, double> values;
  return std::ranges::all_of(points, [&](const Variables& point) {
    std::vector<double> key;
    key.reserve(causes.size());
    for (const std::string& cause : causes) key.push_back(point.at(cause));
    return values.try_emplace(key, point.at(name)).first->second == point.at(name);
  });
}

}  // namespace

Variables as_variables(const Variables& parameters) {
  Variables variables;
  for (const auto& [name, value] : parameters) variables[identifier_for(name)] = value;
  return variables;
}

void require_variables(const Variables& variables, const std::string& path, const Variables& first,
                       const std::string& first_path) {
  for (const auto& [name, value] : first) {
    if (!variables.contains(name))
      throw FileError(path, fmt::format("lacks the parameter {}, which {} has", name, first_path));
  }
}

Names independent_variables(std::span<const Variables> points) {
  Names candidates;
  for (const auto& [name, value] : points[0]) candidates.push_back(name);
  std::ranges::stable_sort(
      candidates, {}, [](const std::string& name) { return std::pair(name != "p", name != "n"); });
  Names names;
  for (const std::string& name : candidates) {
    if (!follows_from(points, name, names)) names.push_back(name);
  }
  return names;
}

}  // namespace bsp::detail
