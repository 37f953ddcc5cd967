#pragma once

#include <optional>

#include <simdjson.h>

#include "cost/json/json_fields.hpp"

// Ledger lines are parsed with simdjson, since nlohmann::json is too slow for so many. These
// accessors mirror those of json_fields.hpp, and call them to produce the error messages.

namespace bsp::detail {

using Element = simdjson::dom::element;

class LineParser {
 public:
  /// Parses line `number` of `path`. The result is valid until the next call. Throws FileError.
  [[nodiscard]] Element parse(std::string_view line, const std::string& path, std::uint64_t number);

 private:
  simdjson::dom::parser parser_;
};

[[nodiscard]] Json as_json(Element value);

[[nodiscard]] inline std::optional<Element> find(Element object, std::string_view key) {
  Element value;
  if (object.at_key(key).get(value) != simdjson::SUCCESS) return std::nullopt;
  return value;
}

[[nodiscard]] inline bool has(Element object, std::string_view key) {
  return find(object, key).has_value();
}

[[nodiscard]] inline double as_amount(Element value, std::string_view key) {
  double number = 0;
  const bool is_good = value.get(number) == simdjson::SUCCESS && number >= 0;
  return is_good ? number : as_amount(as_json(value), key);
}

[[nodiscard]] Element required(Element object, std::string_view key);
[[nodiscard]] std::uint64_t as_whole(Element value, std::string_view key, std::uint64_t least,
                                     std::uint64_t most);
[[nodiscard]] simdjson::dom::array as_list(Element value, std::string_view key,
                                           std::size_t length = 0);
[[nodiscard]] double amount(Element object, std::string_view key);
[[nodiscard]] bool flag(Element object, std::string_view key);
[[nodiscard]] std::string text(Element object, std::string_view key);

template <std::size_t Length>
[[nodiscard]] std::array<Element, Length> as_tuple(Element value, std::string_view key) {
  std::array<Element, Length> items;
  std::size_t place = 0;
  for (const Element item : as_list(value, key, Length)) items[place++] = item;
  return items;
}

}  // namespace bsp::detail
