#pragma once

#include "cost/json/json_fields.hpp"

// Quantities in hand-written files, where a number may be a string with a unit. Each function
// checks and converts the value of `key`, and throws FieldError.

namespace bsp::detail {

[[nodiscard]] double as_flop_rate(const Json& value, std::string_view key);
[[nodiscard]] double as_bytes(const Json& value, std::string_view key);
[[nodiscard]] double as_bandwidth(const Json& value, std::string_view key);
/// A whole number of bytes, from `least` to `most`.
[[nodiscard]] int as_whole_bytes(const Json& value, std::string_view key, int least, int most);
[[nodiscard]] int as_count(const Json& value, std::string_view key);
[[nodiscard]] double as_fraction(const Json& value, std::string_view key);

/// Reads a time in seconds. One given in flops is divided by `r`.
struct AsTime {
  double operator()(const Json& value, std::string_view key) const;
  double r;
};

}  // namespace bsp::detail
