#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include <nlohmann/json.hpp>

#include <bsp/cost/hardware.hpp>

// Helpers for writing JSON files and reports.

namespace bsp::detail {

/// Keeps its keys in the order of writing.
using OrderedJson = nlohmann::ordered_json;

/// A count, written without a decimal point where it is whole.
[[nodiscard]] inline OrderedJson json_count(double count) {
  if (count == std::floor(count) && std::abs(count) <= 0x1p53) {
    return static_cast<std::int64_t>(count);
  }
  return count;
}

[[nodiscard]] inline OrderedJson json_curve(const Curve& curve) {
  OrderedJson pairs = OrderedJson::array();
  for (const auto& [x, y] : curve.points) pairs.push_back({json_count(x), y});
  return pairs;
}

[[nodiscard]] inline OrderedJson json_rates(const Rates& rates) {
  return {
      {"processor", rates.processor}, {"r", rates.r}, {"bandwidth", json_curve(rates.bandwidth)}};
}

/// Serializes `json`, replacing invalid UTF-8, which users' labels may contain. An `indent` of -1
/// gives one line.
[[nodiscard]] inline std::string json_text(const OrderedJson& json, int indent = -1) {
  return json.dump(indent, ' ', false, OrderedJson::error_handler_t::replace);
}

/// Serializes `json` for people to read: indented, but with each list of numbers on one line.
[[nodiscard]] std::string json_document(const OrderedJson& json);

}  // namespace bsp::detail
