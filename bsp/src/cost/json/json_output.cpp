#include "cost/json/json_output.hpp"

#include <algorithm>

namespace bsp::detail {
namespace {

void append_value(std::string& text, const OrderedJson& value, const std::string& indent) {
  if (!value.is_structured() || std::ranges::all_of(value, [&](const OrderedJson& item) {
        return value.is_array() && item.is_number();
      })) {
    text += json_text(value);
    return;
  }
  const std::string deeper = indent + "  ";
  const char* separator = value.is_array() ? "[\n" : "{\n";
  for (const auto& item : value.items()) {
    text.append(std::exchange(separator, ",\n")).append(deeper);
    if (value.is_object()) text.append(json_text(item.key())).append(": ");
    append_value(text, item.value(), deeper);
  }
  text.append("\n").append(indent).append(value.is_array() ? "]" : "}");
}

}  // namespace

std::string json_document(const OrderedJson& json) {
  std::string text;
  append_value(text, json, "");
  return text + "\n";
}

}  // namespace bsp::detail
