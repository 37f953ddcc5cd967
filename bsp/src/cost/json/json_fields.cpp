#include "cost/json/json_fields.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>
#include <sstream>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "core/spelling.hpp"

namespace bsp::detail {
namespace {

std::string shown(const Json& value) {
  if (value.is_array()) return fmt::format("a list of {}", value.size());
  if (value.is_object()) return "an object";
  return value.is_string() ? "the text " + excerpt(value.get<std::string>()) : value.dump();
}

/// The library's message without its error number and its position.
std::string cause_of(const Json::exception& error) {
  std::string_view message = error.what();
  const auto dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  return printable(message.substr(0, 160));
}

}  // namespace

FieldError misspelt_key(std::string_view typed, std::string_view meant) {
  return {printable(typed), fmt::format("is not a key; write \"{}\", or remove it", meant)};
}

Json parse_object(std::string_view text, const std::string& path, std::uint64_t first_line) {
  // The parser does not report the position of a key, so that is taken from the stream.
  std::istringstream stream{std::string(text)};
  std::vector<std::set<std::string>> keys_of_open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth >= deepest_nesting) {
      throw FileError(path, first_line,
                      fmt::format("lists and objects nest more than {} deep", deepest_nesting));
    }
    if (event == Json::parse_event_t::object_start) keys_of_open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) keys_of_open_objects.pop_back();
    if (event != Json::parse_event_t::key) return true;
    const auto& key = value.get_ref<const std::string&>();
    if (keys_of_open_objects.back().insert(key).second) return true;
    throw FileError(path, first_line + std::ranges::count(text.substr(0, stream.tellg()), '\n'),
                    fmt::format("\"{}\" is given twice; keep one", printable(key)));
  };
  Json parsed;
  try {
    parsed = Json::parse(stream, check, true, true);
  } catch (const Json::parse_error& error) {
    const auto before = text.substr(0, text.find_last_not_of(" \t\r\n", error.byte - 1));
    const auto lines = std::ranges::count(before, '\n');
    throw FileError(path, first_line + lines, "not valid JSON: " + cause_of(error));
  } catch (const Json::exception& error) {
    throw FileError(path, first_line, "not valid JSON: " + cause_of(error));
  }
  if (!parsed.is_object()) {
    throw FileError(path, first_line, "expected a JSON object, {...}, but found " + shown(parsed));
  }
  return parsed;
}

void require_format(const Json& object, std::string_view format, int newest_version) {
  for (const auto& item : object.items()) {
    if (!object.contains("format") && is_misspelling(item.key(), "format"))
      throw misspelt_key(item.key(), "format");
  }
  const std::string found = text(object, "format");
  if (found != format) {
    throw FieldError("format", fmt::format("is {}; expected \"{}\"",
                                           found.empty() ? "missing" : excerpt(found), format));
  }
  const auto version =
      as_whole(required(object, "version"), "version", 1, std::numeric_limits<int>::max());
  if (static_cast<int>(version) > newest_version) {
    throw FieldError("version", fmt::format("is {}, but this bsp reads only up to {}; upgrade it",
                                            version, newest_version));
  }
}

const Json& required(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found != object.end()) return *found;
  for (const auto& item : object.items()) {
    if (is_misspelling(item.key(), key)) throw misspelt_key(item.key(), key);
  }
  throw FieldError(key, "is missing");
}

double as_amount(const Json& value, std::string_view key) {
  if (!value.is_number()) throw FieldError(key, "must be a number, but is " + shown(value));
  const auto number = value.get<double>();
  if (number < 0) throw FieldError(key, "must not be negative, but is " + shown(value));
  return number;
}

double as_positive(const Json& value, std::string_view key) {
  const double number = as_amount(value, key);
  if (number == 0) throw FieldError(key, "must be above zero");
  return number;
}

bool as_flag(const Json& value, std::string_view key) {
  if (!value.is_boolean()) throw FieldError(key, "must be true or false, but is " + shown(value));
  return value.get<bool>();
}

Curve as_curve(const Json& value, std::string_view key,
               const std::function<double(const Json&, std::string_view)>& as_y) {
  Curve curve;
  for (const Json& item : as_list(value, key)) {
    if (!item.is_array() || item.size() != 2)
      throw FieldError(key,
                       "must be a list of pairs, as [[1, 2], [3, 4]], but holds " + shown(item));
    const double x = as_amount(item[0], key);
    if (x <= curve.last_x())
      throw FieldError(key, fmt::format("has {} after {}; the first numbers of its pairs must rise",
                                        x, curve.last_x()));
    curve.points.push_back({x, as_y(item[1], key)});
  }
  if (curve.empty()) throw FieldError(key, "is an empty list");
  return curve;
}

std::uint64_t as_whole(const Json& value, std::string_view key, std::uint64_t least,
                       std::uint64_t most) {
  const double number = as_amount(value, key);
  if (number != std::floor(number) || number < static_cast<double>(least) ||
      number > static_cast<double>(most)) {
    throw FieldError(key, fmt::format("must be a whole number from {} to {}, but is {}", least,
                                      most, shown(value)));
  }
  return static_cast<std::uint64_t>(number);
}

const Json::array_t& as_list(const Json& value, std::string_view key, std::size_t length) {
  if (!value.is_array() || (length != 0 && value.size() != length)) {
    throw FieldError(key,
                     fmt::format("must be a list{}, but is {}",
                                 length == 0 ? "" : fmt::format(" of {}", length), shown(value)));
  }
  return value.get_ref<const Json::array_t&>();
}

double amount(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() ? 0 : as_amount(*found, key);
}

std::string text(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return "";
  if (!found->is_string()) throw FieldError(key, "must be text in quotes, but is " + shown(*found));
  return found->get<std::string>();
}

Rates read_rates(const Json& object) {
  return {text(object, "processor"), as_positive(required(object, "r"), "r"),
          as_curve(required(object, "bandwidth"), "bandwidth", as_positive)};
}

int rank_count(const Json& object) {
  return static_cast<int>(as_whole(required(object, "p"), "p", 1, std::numeric_limits<int>::max()));
}

}  // namespace bsp::detail
