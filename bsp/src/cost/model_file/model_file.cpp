#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <fmt/ranges.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>

#include "cost/fit/amounts.hpp"
#include "cost/gpu_loads/gpu_json.hpp"
#include "cost/ledger_writer/step_summary.hpp"
#include "cost/model_file/run_summary_json.hpp"

namespace bsp {
namespace {

using namespace detail;

constexpr int newest_version = 2;
constexpr std::array<std::string_view, 6> topology_names{
    "line", "grid_2d", "grid_3d", "reversed_grid_2d", "reversed_grid_3d", "global"};

Formula read_formula(const Json& value, std::string_view key) {
  if (!value.is_string() && !value.is_number())
    throw FieldError(key, "must be a formula in quotes");
  try {
    return Formula(value.is_string() ? value.get<std::string>() : value.dump());
  } catch (const UsageError& error) {
    throw FieldError(key, std::string("cannot be used: ") + error.what());
  }
}

std::vector<std::string> read_texts(const Json& list, std::string_view key) {
  std::vector<std::string> texts;
  for (const Json& item : as_list(list, key)) {
    if (!item.is_string()) throw FieldError(key, "must be a list of texts");
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::map<std::string, Law> read_laws(JsonSection& section, std::span<const char* const> names) {
  std::map<std::string, Law> laws;
  const Json* errors = section.find("errors");
  const Json* rivals = section.find("rivals");
  std::vector<std::string> exact;
  section.optional("exact", exact, read_texts);
  for (const char* name : names) {
    const Json* value = section.find(name);
    if (value == nullptr) continue;
    Law& law = laws[name] = {read_formula(*value, name),
                             {},
                             errors != nullptr ? amount(*errors, name) : 0,
                             std::ranges::count(exact, name) > 0};
    if (rivals == nullptr || !rivals->contains(name)) continue;
    for (const Json& rival : as_list(rivals->at(name), name))
      law.rivals.push_back(read_formula(rival, name));
  }
  return laws;
}

void add_laws(OrderedJson& object, const std::map<std::string, Law>& laws,
              std::span<const char* const> names) {
  OrderedJson notes = OrderedJson::object();
  for (const char* name : names) {
    const auto found = laws.find(name);
    if (found == laws.end()) continue;
    const Law& law = found->second;
    object[name] = law.formula.text();
    notes["errors"][name] = law.error;
    if (law.is_exact) notes["exact"].push_back(name);
    for (const Formula& rival : law.rivals) notes["rivals"][name].push_back(rival.text());
  }
  object.update(notes);
}

OperationLaws read_operation_laws(const Json& object, std::vector<std::string>& warnings) {
  JsonSection section(object, "gpu");
  std::ignore = section.required("count");
  OperationLaws operation{read_typical_operation(section),
                          read_laws(section, operation_amount_names)};
  section.warn_of_the_rest(warnings);
  return operation;
}

ModelPart read_part(const Json& object, std::vector<std::string>& warnings) {
  JsonSection section(object, "phases");
  // The prediction depends on these keys, so a misspelling must be an error.
  for (const char* key : {"collective", "method", "topology"}) std::ignore = section.find(key);
  ModelPart part{section.text("phase"), section.text("label"), section.text("collective")};
  if (const std::string method = section.text("method"); !method.empty()) {
    const auto known = method_named(method);
    if (!known) throw FieldError("method", "must be requests, gets, direct, parts or messages");
    part.method = *known;
  }
  if (const std::string topology = section.text("topology"); !topology.empty()) {
    const auto* known = std::ranges::find(topology_names, topology);
    if (known == topology_names.end())
      throw FieldError("topology",
                       fmt::format("must be one of {}", fmt::join(topology_names, ", ")));
    part.topology = static_cast<Topology>(known - topology_names.begin());
  }
  section.optional("reduced", part.are_shares_reduced, as_flag);
  section.optional("neighbours", part.is_among_neighbours, as_flag);
  section.optional("tested", part.is_tested, as_flag);
  std::ignore = section.required("S");
  part.laws = read_laws(section, amount_names);
  if (const Json* operations = section.find("gpu")) {
    for (const Json& operation : as_list(*operations, "gpu"))
      part.gpu.push_back(read_operation_laws(operation, warnings));
  }
  section.warn_of_the_rest(warnings);
  return part;
}

RehearsalCommand read_rehearsal(const Json& object) {
  JsonSection section(object, "rehearsal");
  RehearsalCommand command{read_texts(section.required("command"), "command"),
                           section.text("folder")};
  if (const Json* inputs = section.find("inputs")) command.inputs = read_texts(*inputs, "inputs");
  for (const auto& [name, value] : members_of(section.find("set"), "set"))
    command.settings[name] = read_formula(value, name);
  return command;
}

Model read_model(const Json& object) {
  require_format(object, "bsp-model", newest_version);
  JsonSection file(object, "");
  for (const char* key : {"format", "version"}) std::ignore = file.find(key);
  Model model{.program = file.text("program")};
  for (const auto& [name, value] : members_of(file.find("ranges"), "ranges")) {
    const auto& ends = as_list(value, name, 2);
    model.ranges[name] = {as_amount(ends[0], name), as_amount(ends[1], name)};
    if (ends[0] > ends[1]) throw FieldError(name, "must be a range from low to high");
  }
  for (const auto& [name, value] : members_of(file.find("constants"), "constants")) {
    if (!value.is_number()) throw FieldError(name, "must be a number");
    model.constants[name] = value.get<double>();
  }
  file.optional("weak_scaling", model.is_weak_scaling, as_flag);
  model.memory = read_laws(file, memory_names);
  model.timing = read_timing(file);
  if (const Json* rehearsal = file.find("rehearsal")) model.rehearsal = read_rehearsal(*rehearsal);
  for (const Json& part : as_list(file.required("phases"), "phases"))
    model.parts.push_back(read_part(part, model.warnings));
  if (const Json* runs = file.find("runs")) {
    for (const Json& run : as_list(*runs, "runs")) model.runs.push_back(read_run(run, model));
  }
  file.warn_of_the_rest(model.warnings);
  return model;
}

OrderedJson json_of(const ModelPart& part) {
  OrderedJson object{{"phase", part.phase}, {"label", part.label}};
  if (!part.collective.empty()) object["collective"] = part.collective;
  object["method"] = method_names[static_cast<int>(part.method)];
  if (part.are_shares_reduced) object["reduced"] = true;
  if (part.is_among_neighbours) object["neighbours"] = true;
  if (part.is_tested) object["tested"] = true;
  object["topology"] = topology_names[static_cast<int>(part.topology)];
  add_laws(object, part.laws, amount_names);
  for (const auto& [typical, laws] : part.gpu)
    add_laws(object["gpu"].emplace_back(json_of_typical(typical)), laws, operation_amount_names);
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
  OrderedJson object{{"format", "bsp-model"}, {"version", newest_version}, {"program", program}};
  for (const auto& [name, range] : ranges)
    object["ranges"][name] = {json_count(range.low), json_count(range.high)};
  for (const auto& [name, value] : constants) object["constants"][name] = json_count(value);
  if (is_weak_scaling) object["weak_scaling"] = true;
  add_laws(object, memory, memory_names);
  object["phases"] = OrderedJson::array();
  for (const ModelPart& part : parts) object["phases"].push_back(json_of(part));
  add_timing(object, timing);
  if (rehearsal) {
    object["rehearsal"] = {{"command", rehearsal->words}, {"folder", rehearsal->folder}};
    if (!rehearsal->inputs.empty()) object["rehearsal"]["inputs"] = rehearsal->inputs;
    for (const auto& [name, value] : rehearsal->settings)
      object["rehearsal"]["set"][name] = value.text();
  }
  for (const RunSummary& run : runs) object["runs"].push_back(json_of(run));
  return json_document(object);
}

}  // namespace bsp
