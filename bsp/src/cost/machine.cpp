#include <algorithm>
#include <filesystem>
#include <iterator>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/core/output_file.hpp>
#include <bsp/cost/machine.hpp>

#include "cost/json_fields.hpp"
#include "cost/json_output.hpp"

namespace bsp {
namespace {

using detail::as_amount;
using detail::as_list;
using detail::FieldError;
using detail::Json;
using detail::required;

/// A bare number, or a text with a unit for `parse`.
template <class Parse>
double quantity(const Json& object, std::string_view key, Parse parse) {
  const Json& value = required(object, key);
  if (!value.is_string()) return as_amount(value, key);
  try {
    return parse(value.get<std::string>());
  } catch (const UsageError& error) {
    throw FieldError(key, std::string("is wrong: ") + error.what());
  }
}

Interval read_interval(const Json& probe, std::string_view key) {
  const auto& ends = as_list(required(probe, key), key, 2);
  return {as_amount(ends[0], key), as_amount(ends[1], key)};
}

ProbeRecord read_probe(const Json& probe) {
  ProbeRecord record{.pattern = detail::text(probe, "pattern"),
                     .r = read_interval(probe, "r_interval"),
                     .g = read_interval(probe, "g_interval"),
                     .l = read_interval(probe, "l_interval"),
                     .points = {}};
  for (const Json& value : as_list(required(probe, "points"), "points")) {
    const auto& point = as_list(value, "points", 2);
    record.points.push_back({as_amount(point[0], "points"), as_amount(point[1], "points")});
  }
  return record;
}

Machine read_machine(const Json& object) {
  detail::require_format(object, "bsp-machine", 1);
  Machine machine{.name = detail::text(object, "name"), .p = detail::rank_count(object)};
  machine.r = quantity(object, "r", parse_rate);
  if (machine.r == 0) throw FieldError("r", "must be above zero");
  const auto time = [&](std::string_view text) { return parse_time(text, machine.r); };
  machine.g = quantity(object, "g", time);
  machine.l = quantity(object, "l", time);
  if (object.contains("probe")) machine.probe = read_probe(object["probe"]);
  return machine;
}

/// The line on which `key` stands, or 1 if it is missing.
std::uint64_t line_of(std::string_view text, const std::string& key) {
  const std::size_t at = text.find('"' + key + '"');
  return at == std::string_view::npos ? 1 : 1 + std::ranges::count(text.substr(0, at), '\n');
}

}  // namespace

Machine Machine::load(const std::string& path) {
  std::ifstream file = open_text_file(path);
  const std::string contents{std::istreambuf_iterator<char>(file), {}};
  if (trimmed(contents).empty()) throw FileError(path, 1, "the file is empty; expected a machine");
  if (contents.substr(0, 40).find("\"bsp-ledger\"") != std::string::npos) {
    throw FileError(path, 1, "this is a ledger; expected a machine file, as bsp probe writes it");
  }
  try {
    Machine machine = read_machine(detail::parse_object(contents, path, 1));
    if (machine.name.empty()) machine.name = std::filesystem::path(path).stem();
    return machine;
  } catch (const FieldError& error) {
    throw FileError(path, line_of(contents, error.key()), error.what());
  }
}

void Machine::save(const std::string& path) const {
  OutputFile file(path);
  file.write(to_json());
  file.commit();
}

std::string Machine::to_json() const {
  using detail::OrderedJson;
  OrderedJson object{{"format", "bsp-machine"},
                     {"version", 1},
                     {"name", name},
                     {"p", p},
                     {"r", r},
                     {"g", g},
                     {"l", l}};
  if (probe) {
    OrderedJson points = OrderedJson::array();
    for (const auto& [h, seconds] : probe->points)
      points.push_back({detail::json_count(h), seconds});
    object["probe"] = {{"pattern", probe->pattern},
                       {"r_interval", {probe->r.low, probe->r.high}},
                       {"g_interval", {probe->g.low, probe->g.high}},
                       {"l_interval", {probe->l.low, probe->l.high}},
                       {"points", points}};
  }
  return detail::json_text(object, 2) + "\n";
}

}  // namespace bsp
