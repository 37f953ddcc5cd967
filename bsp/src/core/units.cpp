#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <locale>
#include <sstream>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/units.hpp>

namespace bsp {
namespace {

struct Quantity {
  double number = 0;
  std::string unit;
};

/// Removes the finite number with which `text` starts, and returns it.
std::optional<double> take_decimal(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), number);
  if (error == std::errc::result_out_of_range) {
    // from_chars does not say whether the number is too small or too large, but a stream does.
    std::istringstream stream(std::string(first, end));
    stream.imbue(std::locale::classic());
    stream >> number;
    if (std::abs(number) > 1) return std::nullopt;
  }
  if (end == first || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(end - first);
  return number;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = std::tolower(c, std::locale::classic());
  return lower;
}

/// Splits `text` into a non-negative number and its unit, in lower case.
Quantity split_quantity(std::string_view text) {
  std::string_view rest = trimmed(text);
  const auto number = take_decimal(rest);
  if (!number) throw UsageError(excerpt(text) + " is not a number");
  if (*number < 0) throw UsageError(excerpt(text) + " is negative");
  return {*number, lower_case(trimmed(rest))};
}

bool drop_suffix(std::string& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.resize(text.size() - suffix.size());
  return true;
}

/// The factor of a lower-case unit prefix. A single letter gives a power of `base`, and a letter
/// followed by "i" a power of 1024.
std::optional<double> prefix_factor(std::string prefix, double base) {
  if (prefix.empty()) return 1;
  if (drop_suffix(prefix, "i")) base = 1024;
  const std::size_t place = std::string_view("kmgtp").find(prefix);
  if (prefix.size() != 1 || place == std::string_view::npos) return std::nullopt;
  return std::pow(base, place + 1);
}

/// Multiplies, and removes the rounding error if the product is almost whole, as 1.1 * 1000 is.
double times(double number, double factor) {
  const double product = number * factor;
  const double whole = std::round(product);
  return factor > 1 && std::abs(product - whole) <= 0x1p-51 * std::abs(whole) ? whole : product;
}

double scaled(double number, std::optional<double> factor, std::string_view text,
              std::string_view examples) {
  if (!factor)
    throw UsageError(fmt::format("{} has an unknown unit; use {}", excerpt(text), examples));
  const double value = times(number, *factor);
  if (!std::isfinite(value)) throw UsageError(excerpt(text) + " is too large");
  return value;
}

/// The number of bytes in a unit that ends in "b" or "bit". Empty for any other unit.
std::optional<double> bytes_in(std::string unit) {
  const bool is_bits = drop_suffix(unit, "bit");
  if (!is_bits && !drop_suffix(unit, "b")) return std::nullopt;
  const auto factor = prefix_factor(unit, 1000);
  return factor && is_bits ? *factor / 8 : factor;
}

std::optional<double> seconds_in(std::string_view unit) {
  constexpr auto units = std::to_array<std::pair<std::string_view, double>>({{"", 1},
                                                                             {"s", 1},
                                                                             {"min", 60},
                                                                             {"h", 3600},
                                                                             {"d", 86'400},
                                                                             {"y", 31'557'600},
                                                                             {"ms", 1e-3},
                                                                             {"us", 1e-6},
                                                                             {"\u00b5s", 1e-6},
                                                                             {"\u03bcs", 1e-6},
                                                                             {"ns", 1e-9},
                                                                             {"ps", 1e-12}});
  for (const auto& [name, seconds] : units) {
    if (name == unit) return seconds;
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> to_decimal(std::string_view text) {
  const auto number = take_decimal(text);
  return text.empty() ? number : std::nullopt;
}

std::optional<double> to_number(std::string_view text) {
  text = trimmed(text);
  const auto number = take_decimal(text);
  text = trimmed(text);
  // Without a unit, "m" and "p" could also mean milli and pico, so they are rejected.
  const auto factor = prefix_factor(lower_case(text), 1000);
  if (!number || !factor || text == "m" || text == "p") return std::nullopt;
  const double value = times(*number, *factor);
  return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> to_whole_number(std::string_view text) {
  // Plain integers are parsed exactly, since a double would lose the last digits of a long one.
  std::int64_t exact = 0;
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), exact);
  if (error == std::errc{} && end == first + text.size()) return exact;

  const auto number = to_number(text);
  if (!number || *number != std::floor(*number) || std::abs(*number) > 0x1p62) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

double parse_bytes(std::string_view text) {
  const auto [number, unit] = split_quantity(text);
  // A letter alone is a power of 1024, as it is for dd, Slurm and OMP_STACKSIZE.
  const auto factor = prefix_factor(unit, 1024);
  return scaled(number, factor ? factor : bytes_in(unit), text, "kB, MB, GB, KiB, MiB or GiB");
}

double parse_bandwidth(std::string_view text) {
  auto [number, unit] = split_quantity(text);
  drop_suffix(unit, "/s");
  if (text.find("b/s") != std::string_view::npos || (!unit.empty() && prefix_factor(unit, 1000)))
    throw UsageError(excerpt(text) + " may mean bits or bytes; write Gbit/s or GB/s");
  return scaled(number, unit.empty() ? 1 : bytes_in(unit), text, "MB/s, GB/s, GiB/s or Gbit/s");
}

double parse_rate(std::string_view text) {
  auto [number, unit] = split_quantity(text);
  for (const auto* suffix : {"flops/s", "flop/s", "flops"}) drop_suffix(unit, suffix);
  const double rate =
      scaled(number, prefix_factor(unit, 1000), text, "flop/s, Mflop/s, Gflop/s or Tflop/s");
  if (rate <= 0) throw UsageError(excerpt(text) + " is zero");
  return rate;
}

double parse_seconds(std::string_view text) {
  const auto [number, unit] = split_quantity(text);
  return scaled(number, seconds_in(unit), text, "y, d, h, min, s, ms or us");
}

double parse_time(std::string_view text, double r) {
  auto [number, unit] = split_quantity(text);
  drop_suffix(unit, "/word");
  return scaled(number, unit == "flop" || unit == "flops" ? 1 / r : seconds_in(unit), text,
                "s, ms, us, ns or flops");
}

}  // namespace bsp
