#pragma once

#include "cost/json_fields.hpp"

// Values of the files that people type, where a number may be a text with a unit. Each function
// checks a value that stood under `key`, and throws FieldError.

namespace bsp::detail {

[[nodiscard]] double as_flop_rate(const Json& value, std::string_view key);
[[nodiscard]] double as_bytes(const Json& value, std::string_view key);
[[nodiscard]] double as_bandwidth(const Json& value, std::string_view key);
/// A whole number of bytes, from `least` to `most`.
[[nodiscard]] int as_whole_bytes(const Json& value, std::string_view key, int least, int most);
[[nodiscard]] int as_count(const Json& value, std::string_view key);
[[nodiscard]] double as_fraction(const Json& value, std::string_view key);

/// Reads times, which may be given in flops.
struct AsTime {
  double operator()(const Json& value, std::string_view key) const;
  double r;
};

}  // namespace bsp::detail
