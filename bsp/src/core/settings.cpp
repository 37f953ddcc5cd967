#include "core/settings.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <unistd.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

#include "core/spelling.hpp"
#include "core/system.hpp"

namespace bsp::detail {
namespace {

constexpr const char* ledger_variable = "BSP_LEDGER";
constexpr const char* shared_memory_variable = "BSP_SHARED_MEMORY";
constexpr const char* ranks_variable = "BSP_RANKS";
constexpr const char* workers_variable = "BSP_WORKERS";
constexpr const char* stack_variable = "BSP_STACK";
constexpr const char* device_variable = "BSP_DEVICE";
constexpr const char* cuda_aware_variable = "BSP_CUDA_AWARE_MPI";
constexpr const char* check_variable = "BSP_CHECK";
constexpr const char* timeout_variable = "BSP_TIMEOUT";
// The tool sets these two for the recorder of MPI calls.
constexpr const char* turns_variable = "BSP_TURNS";
constexpr const char* process_variable = "BSP_RECORDED_PROCESS";
constexpr auto known_variables = std::to_array<std::string_view>(
    {ledger_variable, shared_memory_variable, ranks_variable, workers_variable, stack_variable,
     device_variable, cuda_aware_variable, check_variable, timeout_variable, turns_variable,
     process_variable, checkpoint_folder_variable});

constexpr int most_ranks = 1 << 24;
constexpr std::size_t kib = 1024;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<bool> switch_setting(std::optional<bool> option, const char* name) {
  if (option) return option;
  const std::string value = variable(name);
  if (value.empty()) return std::nullopt;
  if (value == "1" || value == "true" || value == "on" || value == "yes") return true;
  if (value == "0" || value == "false" || value == "off" || value == "no") return false;
  throw UsageError(fmt::format("bsp: {} is {}; it must be 0 or 1", name, excerpt(value)));
}

int count_setting(std::optional<int> option, const char* name, int fallback) {
  const std::string text = option ? std::to_string(*option) : variable(name);
  if (text.empty()) return fallback;
  const std::int64_t count = to_whole_number(text).value_or(0);
  if (count < 1 || count > most_ranks) {
    throw UsageError(fmt::format("bsp: {} is {}; it must be a whole number from 1 to {}", name,
                                 excerpt(text), most_ranks));
  }
  return static_cast<int>(count);
}

/// Returns -1 if `parse` rejects the text, so that the caller can report it together with the valid
/// range.
double quantity_or_negative(double (*parse)(std::string_view), const std::string& text) {
  try {
    return parse(text);
  } catch (const UsageError&) {
    return -1;
  }
}

std::size_t stack_setting(std::optional<std::size_t> option) {
  const std::string text = option ? std::to_string(*option) : variable(stack_variable);
  if (text.empty()) return 8 * kib * kib;
  const double size = quantity_or_negative(parse_bytes, text);
  if (size < 64e3 || size > 0x1p36) {
    throw UsageError(
        fmt::format("bsp: {} is {}; it must be a size from 64 kB to 64 GiB, such as 32MiB",
                    stack_variable, excerpt(text)));
  }
  return static_cast<std::size_t>(size);
}

double timeout_setting(std::optional<double> option) {
  const std::string text = option ? fmt::format("{}", *option) : variable(timeout_variable);
  if (text.empty()) return 0;
  const double seconds = quantity_or_negative(parse_seconds, text);
  if (seconds < 0 || seconds > 1e9) {
    throw UsageError(fmt::format(
        "bsp: {} is {}; it must be a number of seconds, a time such as 10min, or 0 for none",
        timeout_variable, excerpt(text)));
  }
  return seconds;
}

Backend device_setting() {
  const std::string value = variable(device_variable);
  if (value.empty() || value == "auto") return Backend::automatic;
  if (value == "cuda") return Backend::cuda;
  if (value == "emulated") return Backend::emulated;
  throw UsageError(fmt::format("bsp: {} is {}; it must be auto, cuda or emulated", device_variable,
                               excerpt(value)));
}

}  // namespace

bool asks_for_ranks_in_process(const Options& options) {
  return options.ranks || !variable(ranks_variable).empty();
}

Settings resolve(const Options& options) {
  return {
      .ledger = options.ledger.value_or(variable(ledger_variable)),
      .shared_memory = switch_setting(options.shared_memory, shared_memory_variable).value_or(true),
      .ranks = count_setting(options.ranks, ranks_variable, 0),
      .workers = count_setting(options.workers, workers_variable, 0),
      .stack_bytes = stack_setting(options.stack_bytes),
      .check = switch_setting(options.check, check_variable).value_or(false),
      .timeout_seconds = timeout_setting(options.timeout),
      .device = options.device ? *options.device : device_setting(),
      .cuda_aware_mpi = switch_setting(options.cuda_aware_mpi, cuda_aware_variable)};
}

std::vector<std::string> unknown_variable_warnings() {
  std::vector<std::string> warnings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (name.starts_with("BSP_") && std::ranges::count(known_variables, name) == 0) {
      const std::string_view nearest = std::ranges::min(
          known_variables, {}, [&](std::string_view known) { return edit_distance(name, known); });
      warnings.push_back(
          fmt::format("{} is ignored; the nearest setting is {}", printable(name), nearest));
    }
  }
  return warnings;
}

}  // namespace bsp::detail
