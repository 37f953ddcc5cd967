#include "cost/json/json_quantities.hpp"

#include <limits>

#include <bsp/core/error.hpp>
#include <bsp/core/units.hpp>

namespace bsp::detail {
namespace {

/// A bare number, or a text with a unit for `parse`.
template <class Parse>
double as_quantity(const Json& value, std::string_view key, Parse parse) {
  if (!value.is_string()) return as_amount(value, key);
  try {
    return parse(value.get<std::string>());
  } catch (const UsageError& error) {
    throw FieldError(key, std::string("is wrong: ") + error.what());
  }
}

}  // namespace

double as_flop_rate(const Json& value, std::string_view key) {
  return value.is_string() ? as_quantity(value, key, parse_rate) : as_positive(value, key);
}

double as_bytes(const Json& value, std::string_view key) {
  return as_positive(as_quantity(value, key, parse_bytes), key);
}

double as_bandwidth(const Json& value, std::string_view key) {
  return as_positive(as_quantity(value, key, parse_bandwidth), key);
}

int as_whole_bytes(const Json& value, std::string_view key, int least, int most) {
  return static_cast<int>(as_whole(
      value.is_string() ? Json(as_quantity(value, key, parse_bytes)) : value, key, least, most));
}

int as_count(const Json& value, std::string_view key) {
  const auto typed = value.is_string() ? to_whole_number(value.get<std::string>()) : std::nullopt;
  return static_cast<int>(
      as_whole(typed ? Json(*typed) : value, key, 1, std::numeric_limits<int>::max()));
}

double as_fraction(const Json& value, std::string_view key) {
  if (as_amount(value, key) > 1)
    throw FieldError(key, "must be from 0 to 1, but is " + value.dump());
  return value.get<double>();
}

double AsTime::operator()(const Json& value, std::string_view key) const {
  return as_quantity(value, key, [&](std::string_view text) { return parse_time(text, r); });
}

}  // namespace bsp::detail
