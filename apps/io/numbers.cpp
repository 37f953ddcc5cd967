#include "io/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <bsp/core/units.hpp>

#include "common/parse.hpp"

namespace apps::io {
namespace {

/// Whether `text` has the form in which R writes round numbers, such as 1e+05. These are exact,
/// while a spreadsheet's 1E+11 or printf's 1.23457e+06 may have dropped digits.
bool is_round_as_in_r(std::string_view text) {
  const std::size_t e = text.find("e+");
  return e <= std::string_view("1.25").size() && text.size() == e + 4;
}

}  // namespace

std::optional<double> parse_real(std::string_view text) {
  if (const auto value = bsp::to_decimal(text)) return value;
  std::string respelt(text);
  std::ranges::replace_if(respelt, [](char c) { return c == 'D' || c == 'd'; }, 'e');
  return bsp::to_decimal(respelt);
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (const auto exact = parse_all<std::int64_t>(text)) return exact;
  const auto real = parse_real(text);
  if (!real || *real != std::floor(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

std::optional<std::uint64_t> parse_id(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) {
    if (const auto id = parse_all<std::uint64_t>(text)) return id;
  }
  if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
    const auto exponent = parse_all<std::size_t>(text.substr(e + 1));
    const auto value = parse_integer(text);
    const bool has_all_digits =
        is_round_as_in_r(text) || (exponent && e > point && *exponent < e - point);
    return has_all_digits && value && *value >= 0 ? std::optional<std::uint64_t>(*value)
                                                  : std::nullopt;
  }
  if (point != std::string_view::npos &&
      text.find_first_not_of('0', point + 1) != std::string_view::npos)
    return std::nullopt;
  return parse_all<std::uint64_t>(text.substr(0, point));
}

std::string_view take_word(std::string_view& line) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\f'; };
  const auto* const begin = std::ranges::find_if_not(line, is_space);
  const auto* const end = std::find_if(begin, line.end(), is_space);
  line = {end, line.end()};
  return {begin, end};
}

}  // namespace apps::io
