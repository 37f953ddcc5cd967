#include "cost/model_file/run_summary_json.hpp"

#include <algorithm>
#include <array>

#include "cost/gpu_loads/gpu_json.hpp"
#include "cost/json/json_quantities.hpp"

namespace bsp::detail {
namespace {

/// The figures of a StepClass in the order of its list, in which the method follows them.
template <class Steps>
auto figures_of(Steps& steps) {
  return std::array{&steps.count,
                    &steps.members,
                    &steps.span,
                    &steps.w,
                    &steps.bytes,
                    &steps.compute_seconds,
                    &steps.h,
                    &steps.requests,
                    &steps.addressed.h,
                    &steps.addressed.volume,
                    &steps.addressed.partners,
                    &steps.shared_bytes,
                    &steps.sharers,
                    &steps.kept};
}

StepClass read_steps(const Json& value, double p) {
  StepClass steps;
  const auto figures = figures_of(steps);
  const Json::array_t& list = as_list(value, "steps", figures.size() + 1);
  for (std::size_t i = 0; i < figures.size(); ++i) *figures[i] = as_amount(list[i], "steps");
  steps.method =
      static_cast<Method>(as_whole(list.back(), "steps", 0, static_cast<int>(Method::messages)));
  if (steps.count == 0 || steps.members < 1 || steps.members > p || steps.span < 1)
    throw FieldError("steps", "must have a count above 0, and from 1 to p members");
  return steps;
}

PartSummary read_part_summary(const Json& object, const ModelPart& of_model, double p,
                              std::vector<std::string>& warnings) {
  JsonSection section(object, "phases");
  PartSummary part;
  for (const Json& steps : as_list(section.required("steps"), "steps"))
    part.steps.emplace_back(read_steps(steps, p)).are_shares_reduced = of_model.are_shares_reduced;
  if (const Json* flags = section.find("reduced")) {
    const Json::array_t& list = as_list(*flags, "reduced", part.steps.size());
    for (std::size_t i = 0; i < list.size() && i < part.steps.size(); ++i)
      part.steps[i].are_shares_reduced = as_flag(list[i], "reduced");
  }
  if (const Json* overlaps = section.find("overlaps")) {
    const Json::array_t& list = as_list(*overlaps, "overlaps", part.steps.size());
    for (std::size_t i = 0; i < list.size() && i < part.steps.size(); ++i) {
      const Json::array_t& pair = as_list(list[i], "overlaps", 2);
      part.steps[i].overlapped_w = as_fraction(pair[0], "overlaps");
      part.steps[i].overlapped_compute = as_fraction(pair[1], "overlaps");
    }
  }
  if (const Json* bands = section.find("traffic")) {
    for (const Json& band : as_list(*bands, "traffic")) {
      const Json::array_t& list = as_list(band, "traffic", 3);
      part.traffic.bands.push_back({as_positive(list[0], "traffic"), as_amount(list[1], "traffic"),
                                    as_amount(list[2], "traffic")});
    }
  }
  section.optional("evenness", part.traffic.evenness, as_amount);
  if (const Json* chains = section.find("chains")) {
    for (const Json& chain : as_list(*chains, "chains")) {
      const Json::array_t& list = as_list(chain, "chains", 4);
      const auto share = [&](std::size_t i) { return as_amount(list[i], "chains"); };
      part.chains.push_back({share(0), share(1), share(2), share(3)});
    }
  }
  if (const Json* loads = section.find("gpu_loads")) {
    for (const Json& load : as_list(*loads, "gpu_loads"))
      part.gpu_loads.push_back(read_gpu_load(load, of_model));
  }
  section.warn_of_the_rest(warnings);
  return part;
}

}  // namespace

const Json::object_t& members_of(const Json* value, std::string_view key) {
  static const Json::object_t none;
  if (value != nullptr && !value->is_object()) throw FieldError(key, "must be an object, {...}");
  return value == nullptr ? none : value->get_ref<const Json::object_t&>();
}

Recording read_timing(JsonSection& section) {
  Recording timing;
  if (const Json* rates = section.find("rates")) timing.rates = read_rates(*rates);
  if (const Json* cores = section.find("busy_cores"))
    timing.busy_cores = static_cast<int>(as_whole(*cores, "busy_cores", 1, 1 << 30));
  section.optional("timed_set", timing.set_bytes, as_amount);
  section.optional("one_core", timing.is_from_one_core, as_flag);
  section.optional("mpi_calls", timing.is_from_mpi_calls, as_flag);
  timing.mpi_warning = section.text("mpi_warning");
  if (const Json* threads = section.find("threads"))
    timing.threads = static_cast<int>(as_whole(*threads, "threads", 1, 1 << 20));
  timing.busy_threads = timing.threads;
  section.optional("busy_threads", timing.busy_threads, as_positive);
  return timing;
}

void add_timing(OrderedJson& object, const Recording& timing) {
  object.update({{"busy_cores", timing.busy_cores},
                 {"timed_set", json_count(timing.set_bytes)},
                 {"one_core", timing.is_from_one_core}});
  if (timing.is_from_mpi_calls) object["mpi_calls"] = true;
  if (!timing.mpi_warning.empty()) object["mpi_warning"] = timing.mpi_warning;
  if (timing.threads > 1)
    object.update({{"threads", timing.threads}, {"busy_threads", timing.busy_threads}});
  if (timing.rates) object["rates"] = json_rates(*timing.rates);
}

RunSummary read_run(const Json& object, Model& model) {
  JsonSection section(object, "runs");
  RunSummary run;
  const Json& at = section.required("at");
  for (const auto& [name, value] : members_of(&at, "at")) {
    if (!value.is_number()) throw FieldError(name, "must be a number");
    run.variables[name] = value.get<double>();
  }
  const double p = rank_count(at);
  for (const auto& [name, range] : model.ranges) {
    const double value = as_positive(required(at, name), name);
    if (value < range.low || value > range.high)
      throw FieldError(name, "is outside the model's range in a run");
  }
  for (const auto& [name, value] : members_of(section.find("sizes"), "sizes"))
    run.memory[name] = as_amount(value, name);
  run.timing = read_timing(section);
  const Json::array_t& parts = as_list(section.required("phases"), "phases");
  if (parts.size() != model.parts.size())
    throw FieldError(
        "runs", "must each have as many phases as the model; remove them to add or remove a phase");
  for (const Json& part : parts)
    run.parts.push_back(read_part_summary(part, model.parts[run.parts.size()], p, model.warnings));
  section.warn_of_the_rest(model.warnings);
  return run;
}

OrderedJson json_of(const RunSummary& run) {
  OrderedJson object;
  for (const auto& [name, value] : run.variables) object["at"][name] = json_count(value);
  for (const auto& [name, value] : run.memory) object["sizes"][name] = json_count(value);
  add_timing(object, run.timing);
  OrderedJson& parts = object["phases"] = OrderedJson::array();
  for (const auto& [all_steps, traffic, chains, gpu_loads, first_compute_share] : run.parts) {
    OrderedJson& part = parts.emplace_back(OrderedJson{{"steps", OrderedJson::array()}});
    for (const StepClass& steps : all_steps) {
      OrderedJson& list = part["steps"].emplace_back();
      for (const double* figure : figures_of(steps)) list.push_back(json_count(*figure));
      list.push_back(static_cast<int>(steps.method));
    }
    if (std::ranges::any_of(all_steps, [](const StepClass& steps) {
          return steps.overlapped_w + steps.overlapped_compute > 0;
        })) {
      for (const StepClass& steps : all_steps)
        part["overlaps"].push_back({steps.overlapped_w, steps.overlapped_compute});
    }
    if (std::ranges::any_of(all_steps,
                            [](const StepClass& steps) { return steps.shared_bytes > 0; })) {
      for (const StepClass& steps : all_steps) part["reduced"].push_back(steps.are_shares_reduced);
    }
    for (const auto& [distance, bytes, messages] : traffic.bands)
      part["traffic"].push_back({json_count(distance), bytes, messages});
    if (!traffic.bands.empty()) part["evenness"] = traffic.evenness;
    for (const auto& [supersteps, h, w, compute] : chains)
      part["chains"].push_back(
          {json_count(supersteps), json_count(h), json_count(w), json_count(compute)});
    for (const GpuLoad& load : gpu_loads) part["gpu_loads"].push_back(json_of(load));
  }
  return object;
}

}  // namespace bsp::detail
