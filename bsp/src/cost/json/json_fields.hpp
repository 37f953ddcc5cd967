#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

#include <nlohmann/json.hpp>

#include <bsp/cost/hardware.hpp>

// Checked access to the values in a JSON file, with error messages that name the key.

namespace bsp::detail {

using Json = nlohmann::json;

/// The deepest nesting of lists and objects that any bsp file may have.
inline constexpr int deepest_nesting = 64;

/// A missing or invalid value. The reader that catches it adds the file and the line.
class FieldError : public std::runtime_error {
 public:
  FieldError(std::string_view key, const std::string& cause)
      : std::runtime_error('"' + std::string(key) + "\" " + cause), key_(key), cause_(cause) {}
  [[nodiscard]] const std::string& cause() const { return cause_; }
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
  std::string cause_;
};

/// The error for a key `typed` that appears to be a misspelling of `meant`.
[[nodiscard]] FieldError misspelt_key(std::string_view typed, std::string_view meant);

/// Parses a JSON object that may have comments but no repeated keys. Throws FileError; `text`
/// starts on line `first_line` of `path`.
[[nodiscard]] Json parse_object(std::string_view text, const std::string& path,
                                std::uint64_t first_line);

/// Checks `format` and `version`.
void require_format(const Json& object, std::string_view format, int newest_version);

[[nodiscard]] const Json& required(const Json& object, std::string_view key);

// Each checks and converts the value of `key`, and throws FieldError. An amount is a number that is
// not negative.
[[nodiscard]] double as_amount(const Json& value, std::string_view key);
[[nodiscard]] std::uint64_t as_whole(const Json& value, std::string_view key, std::uint64_t least,
                                     std::uint64_t most);
[[nodiscard]] double as_positive(const Json& value, std::string_view key);
[[nodiscard]] bool as_flag(const Json& value, std::string_view key);
/// A list of `[x, y]`, in which x rises from above zero.
[[nodiscard]] Curve as_curve(const Json& value, std::string_view key,
                             const std::function<double(const Json&, std::string_view)>& as_y);
/// Requires a list of `length` items, or of any number if `length` is 0.
[[nodiscard]] const Json::array_t& as_list(const Json& value, std::string_view key,
                                           std::size_t length = 0);

// Each gives zero or "" for a missing key.
[[nodiscard]] double amount(const Json& object, std::string_view key);
[[nodiscard]] std::string text(const Json& object, std::string_view key);

[[nodiscard]] int rank_count(const Json& object);
[[nodiscard]] Rates read_rates(const Json& object);

}  // namespace bsp::detail
