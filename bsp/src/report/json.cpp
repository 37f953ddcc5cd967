#include <bsp/report/report.hpp>

#include "cost/json_output.hpp"

namespace bsp::report {
namespace {

using detail::json_count;
using detail::OrderedJson;

OrderedJson naming(const ProfileRow& row) {
  return {{"label", row.label},
          {"source", row.source},
          {"phase", row.phase},
          {"collective", row.collective}};
}

void add_sums(OrderedJson& object, const StepSums& sums) {
  object.update({{"supersteps", sums.count},
                 {"W", json_count(sums.w)},
                 {"H", json_count(sums.h)},
                 {"volume", json_count(sums.volume)}});
  if (const auto& timing = sums.timing) {
    object.update({{"measured_seconds", timing->seconds},
                   {"compute_seconds", timing->compute.mean},
                   {"slowest_compute_seconds", timing->compute.largest},
                   {"wait_seconds", timing->wait.mean},
                   {"transfer_seconds", timing->transfer.mean},
                   {"barrier_seconds", timing->l}});
  }
}

void add_cost(OrderedJson& object, const Cost& cost, const Prediction& prediction) {
  object.update({{"supersteps", cost.supersteps},
                 {"W", json_count(cost.w)},
                 {"H", json_count(cost.h)},
                 {"predicted_seconds", cost.predicted_seconds},
                 {"compute_seconds", cost.compute_seconds},
                 {"communication_seconds", cost.communication_seconds},
                 {"latency_seconds", cost.latency_seconds}});
  const auto add_if_known = [&](const char* key, std::optional<double> value) {
    if (value) object[key] = *value;
  };
  add_if_known("measured_seconds", cost.measured_seconds);
  add_if_known("measured_communication_seconds", cost.measured_communication_seconds);
  add_if_known("error", prediction.error_of(cost));
  add_if_known("communication_error", cost.communication_error());
}

}  // namespace

std::string profile_json(const Ledger& ledger, const Profile& profile) {
  OrderedJson object{{"program", ledger.program}, {"p", ledger.p}, {"partial", ledger.is_partial}};
  if (!ledger.error.empty()) object["error"] = ledger.error;
  object["parameters"] = ledger.parameters;
  add_sums(object, profile.total());
  if (ledger.peak_memory_bytes > 0)
    object["peak_memory_bytes"] = json_count(ledger.peak_memory_bytes);

  OrderedJson& rows = object["labels"] = OrderedJson::array();
  for (const ProfileRow& row : profile.rows()) add_sums(rows.emplace_back(naming(row)), row.sums);
  return detail::json_text(object, 2) + "\n";
}

std::string prediction_json(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  OrderedJson object{{"model", prediction.model}, {"p", prediction.p}};
  add_cost(object, prediction, prediction);
  object["w_source"] = prediction.w_is_timed ? "timed" : "declared";
  object["partial"] = prediction.is_partial;
  object["machine"] = {
      {"name", machine.name}, {"r", machine.r}, {"g", machine.g}, {"l", machine.l}};
  object["warnings"] = prediction.warnings;

  OrderedJson& rows = object["labels"] = OrderedJson::array();
  for (const auto& [steps, cost] : prediction.rows) {
    add_cost(rows.emplace_back(naming(steps)), cost, prediction);
  }
  return detail::json_text(object, 2) + "\n";
}

}  // namespace bsp::report
