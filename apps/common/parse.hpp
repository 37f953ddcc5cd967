#pragma once

#include <charconv>
#include <memory>
#include <optional>
#include <string_view>

namespace apps {

/// Empty unless all of `text` is one number.
template <class Number>
[[nodiscard]] std::optional<Number> parse_all(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), value);
  if (error != std::errc{} || end != first + text.size()) return std::nullopt;
  return value;
}

}  // namespace apps
