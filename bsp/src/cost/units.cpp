#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/cost/machine.hpp>

namespace bsp {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

struct Quantity {
  double number = 0;
  std::string unit;  // in lower case
};

Quantity split_quantity(std::string_view text) {
  std::string_view rest = trimmed(text);
  if (rest.starts_with('+')) rest.remove_prefix(1);
  Quantity quantity;
  const char* last = rest.data() + rest.size();
  const auto [end, error] = std::from_chars(std::to_address(rest.begin()), last, quantity.number);
  if (error != std::errc{} || !std::isfinite(quantity.number)) {
    throw UsageError(excerpt(text) + " is not a number");
  }
  if (quantity.number < 0) throw UsageError(excerpt(text) + " is negative");
  quantity.unit = trimmed({end, last});
  for (char& c : quantity.unit) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return quantity;
}

void drop_suffix(std::string& text, std::string_view suffix) {
  if (text.ends_with(suffix)) text.resize(text.size() - suffix.size());
}

template <std::size_t Count>
double scaled(const Quantity& quantity, const std::array<Unit, Count>& units, std::string_view text,
              std::string_view examples) {
  const auto unit = std::ranges::find(units, quantity.unit, &Unit::name);
  if (unit == units.end()) {
    throw UsageError(fmt::format("{} has an unknown unit; use {}", excerpt(text), examples));
  }
  return quantity.number * unit->factor;
}

}  // namespace

double parse_rate(std::string_view text) {
  constexpr std::array<Unit, 6> prefixes{
      {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"t", 1e12}, {"p", 1e15}}};
  Quantity quantity = split_quantity(text);
  for (const auto* suffix : {"flops/s", "flop/s", "flops"}) drop_suffix(quantity.unit, suffix);
  const double rate = scaled(quantity, prefixes, text, "flop/s, Mflop/s, Gflop/s or Tflop/s");
  if (rate <= 0) throw UsageError(excerpt(text) + " is zero");
  return rate;
}

double parse_bytes(std::string_view text) {
  constexpr std::array<Unit, 13> units{{{"", 1},
                                        {"b", 1},
                                        {"kb", 1e3},
                                        {"mb", 1e6},
                                        {"gb", 1e9},
                                        {"tb", 1e12},
                                        {"kib", 0x1p10},
                                        {"mib", 0x1p20},
                                        {"gib", 0x1p30},
                                        {"tib", 0x1p40},
                                        {"kbit", 1e3 / 8},
                                        {"mbit", 1e6 / 8},
                                        {"gbit", 1e9 / 8}}};
  if (text.find("b/s") != std::string_view::npos)
    throw UsageError(excerpt(text) + " may mean bits or bytes; write Gbit/s or GB/s");
  Quantity quantity = split_quantity(text);
  drop_suffix(quantity.unit, "/s");
  return scaled(quantity, units, text, "MB, GB, GiB, GB/s or Gbit/s");
}

double parse_time(std::string_view text, double r) {
  const std::array<Unit, 10> units{{{"", 1},
                                    {"s", 1},
                                    {"ms", 1e-3},
                                    {"us", 1e-6},
                                    {"\u00b5s", 1e-6},
                                    {"\u03bcs", 1e-6},
                                    {"ns", 1e-9},
                                    {"ps", 1e-12},
                                    {"flop", 1 / r},
                                    {"flops", 1 / r}}};
  Quantity quantity = split_quantity(text);
  drop_suffix(quantity.unit, "/word");
  return scaled(quantity, units, text, "s, ms, us, ns or flops");
}

}  // namespace bsp
