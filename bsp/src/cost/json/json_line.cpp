#include "cost/json/json_line.hpp"

#include <bsp/core/error.hpp>

namespace bsp::detail {

Element LineParser::parse(std::string_view line, const std::string& path, std::uint64_t number) {
  if (parser_.capacity() == 0 && parser_.allocate(4096, deepest_nesting) != simdjson::SUCCESS)
    throw std::bad_alloc();
  Element object;
  if (parser_.parse(line.data(), line.size()).get(object) == simdjson::SUCCESS &&
      object.is_object())
    return object;
  // The line has a comment, which simdjson rejects, or an error that `parse_object` explains
  // better.
  const std::string plain = parse_object(line, path, number).dump();
  if (const auto error = parser_.parse(plain).get(object))
    throw FileError(path, number, std::string("not valid JSON: ") + error_message(error));
  return object;
}

Json as_json(Element value) {
  return Json::parse(simdjson::minify(value));
}

Element required(Element object, std::string_view key) {
  const auto found = find(object, key);
  if (!found) throw FieldError(key, "is missing");
  return *found;
}

std::uint64_t as_whole(Element value, std::string_view key, std::uint64_t least,
                       std::uint64_t most) {
  std::uint64_t number = 0;
  const bool is_good = value.get(number) == simdjson::SUCCESS && number >= least && number <= most;
  return is_good ? number : as_whole(as_json(value), key, least, most);
}

simdjson::dom::array as_list(Element value, std::string_view key, std::size_t length) {
  simdjson::dom::array list;
  if (value.get(list) != simdjson::SUCCESS || (length != 0 && list.size() != length))
    std::ignore = as_list(as_json(value), key, length);
  return list;
}

double amount(Element object, std::string_view key) {
  const auto found = find(object, key);
  return found ? as_amount(*found, key) : 0;
}

bool flag(Element object, std::string_view key) {
  const auto found = find(object, key);
  return found && as_flag(as_json(*found), key);
}

std::string text(Element object, std::string_view key) {
  const auto found = find(object, key);
  std::string_view letters;
  if (!found || found->get(letters) == simdjson::SUCCESS) return std::string(letters);
  return text(as_json(object), key);
}

}  // namespace bsp::detail
