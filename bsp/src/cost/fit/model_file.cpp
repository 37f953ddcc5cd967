#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/json/json_output.hpp"
#include "cost/json/json_section.hpp"
#include "cost/ledger_writer/step_summary.hpp"

namespace bsp {
namespace {

using namespace detail;

constexpr std::array formula_names{"S",        "W",       "H",      "compute", "bytes",
                                   "requests", "members", "span",   "calls",   "value",
                                   "partners", "volume",  "shared", "sharers", "addressed"};

FittedFormula read_formula(const Json& value, std::string_view key, const Json* errors) {
  if (!value.is_string() && !value.is_number())
    throw FieldError(key, "must be a formula in quotes");
  try {
    return {Formula(value.is_string() ? value.get<std::string>() : value.dump()),
            errors != nullptr ? amount(*errors, key) : 0};
  } catch (const UsageError& error) {
    throw FieldError(key, std::string("cannot be used: ") + error.what());
  }
}

ModelPart read_part(const Json& object, std::vector<std::string>& warnings) {
  JsonSection section(object, "phases");
  // The prediction depends on these two keys, so a misspelling of either must be an error.
  for (const char* key : {"collective", "method"}) std::ignore = section.find(key);
  ModelPart part{section.text("phase"), section.text("label"), section.text("collective")};
  if (const std::string method = section.text("method"); !method.empty()) {
    const auto known = method_named(method);
    if (!known) throw FieldError("method", "must be requests, gets, direct or parts");
    part.method = *known;
  }
  section.optional("reduced", part.are_shares_reduced, as_flag);
  std::ignore = section.required("S");
  const Json* errors = section.find("errors");
  for (const char* name : formula_names) {
    if (const Json* value = section.find(name))
      part.formulas[name] = read_formula(*value, name, errors);
  }
  section.warn_of_the_rest(warnings);
  return part;
}

const Json::object_t& members_of(const Json* value, std::string_view key) {
  static const Json::object_t none;
  if (value != nullptr && !value->is_object()) throw FieldError(key, "must be an object, {...}");
  return value == nullptr ? none : value->get_ref<const Json::object_t&>();
}

Model read_model(const Json& object) {
  require_format(object, "bsp-model", 1);
  JsonSection file(object, "");
  for (const char* key : {"format", "version"}) std::ignore = file.find(key);
  Model model{.program = file.text("program")};
  for (const auto& [name, value] : members_of(file.find("ranges"), "ranges")) {
    const auto& ends = as_list(value, name, 2);
    model.ranges[name] = {as_amount(ends[0], name), as_amount(ends[1], name)};
  }
  for (const auto& [name, value] : members_of(file.find("constants"), "constants")) {
    if (!value.is_number()) throw FieldError(name, "must be a number");
    model.constants[name] = value.get<double>();
  }
  file.optional("weak_scaling", model.is_weak_scaling, as_flag);
  file.optional("one_core", model.is_from_one_core, as_flag);
  const Json* errors = file.find("errors");
  if (const Json* memory = file.find("memory"))
    model.memory = read_formula(*memory, "memory", errors);
  if (const Json* set = file.find("working_set"))
    model.working_set = read_formula(*set, "working_set", errors);
  if (const Json* rates = file.find("rates")) model.rates = read_rates(*rates);
  if (const Json* cores = file.find("busy_cores"))
    model.busy_cores = static_cast<int>(as_whole(*cores, "busy_cores", 1, 1 << 30));
  for (const Json& part : as_list(file.required("phases"), "phases"))
    model.parts.push_back(read_part(part, model.warnings));
  file.warn_of_the_rest(model.warnings);
  return model;
}

OrderedJson json_of(const ModelPart& part) {
  OrderedJson object{{"phase", part.phase}, {"label", part.label}};
  if (!part.collective.empty()) object["collective"] = part.collective;
  object["method"] = method_names[static_cast<int>(part.method)];
  if (part.are_shares_reduced) object["reduced"] = true;
  OrderedJson errors = OrderedJson::object();
  for (const char* name : formula_names) {
    const auto found = part.formulas.find(name);
    if (found == part.formulas.end()) continue;
    object[name] = found->second.formula.text();
    errors[name] = found->second.error;
  }
  object["errors"] = errors;
  return object;
}

}  // namespace

bool Model::is_model_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  std::string start(std::size_t{64} << 10, '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  return start.find("\"bsp-model\"") < start.find("\"bsp-ledger\"");
}

Model Model::load(const std::string& path) {
  const HandwrittenFile file = HandwrittenFile::read(path, "a model, as bsp fit writes it");
  try {
    return read_model(file.object());
  } catch (const FieldError& error) {
    file.rethrow(error);
  }
}

std::string Model::to_json() const {
  OrderedJson object{{"format", "bsp-model"}, {"version", 1}, {"program", program}};
  for (const auto& [name, range] : ranges)
    object["ranges"][name] = {json_count(range.low), json_count(range.high)};
  for (const auto& [name, value] : constants) object["constants"][name] = json_count(value);
  if (is_weak_scaling) object["weak_scaling"] = true;
  object["memory"] = memory.formula.text();
  object["errors"]["memory"] = memory.error;
  object["working_set"] = working_set.formula.text();
  object["errors"]["working_set"] = working_set.error;
  object["phases"] = OrderedJson::array();
  for (const ModelPart& part : parts) object["phases"].push_back(json_of(part));
  object["busy_cores"] = busy_cores;
  object["one_core"] = is_from_one_core;
  if (rates) object["rates"] = json_rates(*rates);
  return json_document(object);
}

}  // namespace bsp
