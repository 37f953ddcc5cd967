#include "core/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

namespace bsp::detail {
namespace {

constexpr const char* ledger_variable = "BSP_LEDGER";
constexpr const char* shared_memory_variable = "BSP_SHARED_MEMORY";
constexpr std::array<std::string_view, 2> known_variables{ledger_variable, shared_memory_variable};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool switch_variable(const char* name, bool fallback) {
  const std::string value = variable(name);
  if (value.empty()) return fallback;
  if (value == "1" || value == "true" || value == "on" || value == "yes") return true;
  if (value == "0" || value == "false" || value == "off" || value == "no") return false;
  throw UsageError(fmt::format("bsp: {} is {}; it must be 0 or 1", name, excerpt(value)));
}

}  // namespace

Settings resolve(const Options& options) {
  return {.ledger = options.ledger.value_or(variable(ledger_variable)),
          .shared_memory = options.shared_memory ? *options.shared_memory
                                                 : switch_variable(shared_memory_variable, true)};
}

std::vector<std::string> unknown_variable_warnings() {
  std::vector<std::string> warnings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (name.starts_with("BSP_") && std::ranges::count(known_variables, name) == 0) {
      warnings.push_back(fmt::format("{} is ignored; the settings are {}", printable(name),
                                     fmt::join(known_variables, ", ")));
    }
  }
  return warnings;
}

}  // namespace bsp::detail
