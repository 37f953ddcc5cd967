#include <bsp/report/report.hpp>

#include "report/allocation.hpp"
#include "report/answer.hpp"
#include "report/gpu_parts.hpp"
#include "report/json_parts.hpp"

namespace bsp::report {
namespace {

using detail::json_count;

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
    if (timing->preempted.mean > 0) object["preempted_seconds"] = timing->preempted.mean;
    if (timing->between_blocks.mean > 0) object["host_seconds"] = timing->between_blocks.mean;
  }
}

void add_counts(OrderedJson& object, const Cost& cost) {
  const CostEstimates figures = cost.figures();
  object.update(
      {{"supersteps", figures.supersteps.known() ? OrderedJson(cost.supersteps) : OrderedJson()},
       {"W", count_if_known(figures.w)},
       {"H", count_if_known(figures.h)}});
}

OrderedJson if_timed(const Cost& cost, double figure) {
  return cost.known_seconds() ? OrderedJson(figure) : OrderedJson();
}

OrderedJson profile_object(const Ledger& ledger, const Profile& profile) {
  OrderedJson object{{"program", ledger.program}, {"p", ledger.p}, {"partial", ledger.is_partial}};
  if (!ledger.error.empty()) object["error"] = ledger.error;
  if (ledger.workers > 0) object["workers"] = ledger.workers;
  object["threads"] = ledger.threads;
  object["parameters"] = ledger.parameters;
  add_sums(object, profile.total());
  if (ledger.peak_memory_bytes > 0)
    object["peak_memory_bytes"] = json_count(ledger.peak_memory_bytes);
  if (ledger.host_bytes > 0) object["host_bytes"] = json_count(ledger.host_bytes);
  if (ledger.program_bytes > 0) {
    object["program_bytes"] = json_count(ledger.program_bytes);
    object["runtime_bytes"] = json_count(ledger.runtime_bytes);
  }

  OrderedJson& rows = object["labels"] = OrderedJson::array();
  for (const ProfileRow& row : profile.rows()) add_sums(rows.emplace_back(naming(row)), row.sums);
  for (const RegionRow& region : regions_of(ledger)) {
    object["regions"].push_back({{"name", region.name},
                                 {"count", region.count},
                                 {"W", json_count(region.w)},
                                 {"bytes", json_count(region.bytes)},
                                 {"compute_seconds", region.compute.mean},
                                 {"slowest_compute_seconds", region.compute.largest},
                                 {"slowest_rank", region.slowest_rank}});
  }
  for (const MpiCall& call : ledger.mpi_calls) {
    object["mpi_calls"].push_back({{"name", call.name},
                                   {"count", call.count},
                                   {"sent_bytes", json_count(call.sent_bytes)},
                                   {"seconds", call.time.mean},
                                   {"unpriced_count", call.unpriced_count},
                                   {"unpriced_seconds", call.unpriced_time.mean}});
  }
  return object;
}

OrderedJson prediction_object(const Prediction& prediction) {
  OrderedJson object = json_of(prediction);
  OrderedJson& rows = object["labels"] = OrderedJson::array();
  for (const auto& [steps, cost] : prediction.rows)
    add_cost(rows.emplace_back(naming(steps)), cost, prediction);
  return object;
}

OrderedJson changes_object(OrderedJson object, const Changes& changes) {
  const auto add = [&](const char* key, const Change& change) {
    object[key] = {{"before", json_count(change.before)},
                   {"after", json_count(change.after)},
                   {"growth", change.growth()}};
  };
  add("supersteps", changes.supersteps);
  add("W", changes.w);
  add("H", changes.h);
  if (changes.seconds) add("measured_seconds", *changes.seconds);
  return object;
}

}  // namespace

OrderedJson if_known(const Estimate& estimate) {
  return estimate.known() ? OrderedJson(estimate.value) : OrderedJson();
}

OrderedJson count_if_known(const Estimate& estimate) {
  return estimate.known() ? json_count(estimate.value) : OrderedJson();
}

OrderedJson json_of(MemoryFit fit) {
  return fit == MemoryFit::unknown ? OrderedJson() : OrderedJson(fit == MemoryFit::fits);
}

void add_cost(OrderedJson& object, const Cost& cost, const Prediction& prediction) {
  add_counts(object, cost);
  const auto of_exchanges = [&](double seconds) {
    return cost.are_exchanges_known() ? OrderedJson(seconds) : OrderedJson();
  };
  object.update({{"predicted_seconds", if_timed(cost, cost.predicted_seconds)},
                 {"compute_seconds", if_timed(cost, cost.compute_seconds)},
                 {"imbalance_seconds", if_timed(cost, cost.imbalance_seconds)},
                 {"communication_seconds", of_exchanges(cost.communication_seconds)},
                 {"latency_seconds", of_exchanges(cost.latency_seconds)}});
  if (cost.classic_seconds) object["classic_seconds"] = nullptr;
  const auto add_if_known = [&](const char* key, std::optional<double> value) {
    if (value) object[key] = *value;
  };
  if (cost.classic_hidden_seconds > 0)
    object["classic_hidden_seconds"] = if_timed(cost, cost.classic_hidden_seconds);
  if (cost.hidden_seconds > 0) object["hidden_seconds"] = if_timed(cost, cost.hidden_seconds);
  if (cost.overlap_gain_seconds > 0) object["overlap_gain_seconds"] = cost.overlap_gain_seconds;
  if (prediction.gpu) {
    const bool is_known = cost.figures().gpu_seconds.known().has_value();
    object["gpu_seconds"] = is_known ? OrderedJson(cost.gpu_seconds) : OrderedJson();
    if (cost.classic_seconds)
      object["classic_gpu_seconds"] =
          is_known ? OrderedJson(cost.classic_gpu_seconds) : OrderedJson();
  }
  add_if_known("classic_seconds", cost.known_classic_seconds());
  add_if_known("measured_seconds", cost.measured_seconds);
  add_if_known("measured_communication_seconds", cost.measured_communication_seconds);
  add_if_known("error", prediction.error_of(cost));
  add_if_known("communication_error", cost.communication_error());
}

OrderedJson json_of(const Interval& interval) {
  return {interval.low, interval.high};
}

OrderedJson summary_of(const Prediction& prediction) {
  OrderedJson object{{"model", prediction.model}, {"p", prediction.p}};
  add_cost(object, prediction, prediction);
  if (prediction.interval || prediction.estimates)
    object["interval_seconds"] = json_of(prediction.time().interval);
  if (prediction.ranks_per_node > 0) object["ranks_per_node"] = prediction.ranks_per_node;
  if (prediction.threads > 1) object["threads"] = prediction.threads;
  const Estimate memory = prediction.rank_memory();
  if (memory.interval.high > 0) object["memory_bytes"] = count_if_known(memory);
  if (const auto& estimates = prediction.estimates) {
    object["intervals"] = {{"supersteps", json_of(estimates->supersteps.interval)},
                           {"W", json_of(estimates->w.interval)},
                           {"H", json_of(estimates->h.interval)},
                           {"predicted_seconds", json_of(estimates->seconds.interval)},
                           {"memory_bytes", json_of(memory.interval)}};
    if (prediction.gpu)
      object["intervals"]["gpu_seconds"] = json_of(estimates->gpu_seconds.interval);
  }
  add_cards(object, prediction);
  if (prediction.has_unknown() && !prediction.next_rehearsal.empty())
    object["next_rehearsal"] = prediction.next_rehearsal;
  return object;
}

OrderedJson json_of(const ScalingRow& row) {
  const Prediction& prediction = row.prediction;
  OrderedJson object{
      {"nodes", row.nodes},
      {"speedup", if_timed(prediction, row.speedup)},
      {"efficiency", if_timed(prediction, row.efficiency)},
      {"node_hours", if_timed(prediction, row.node_hours)},
      {"interval_node_hours", json_of((prediction.time() * (row.nodes / 3600.0)).interval)},
      {"fits_in_memory", json_of(row.memory_fit)}};
  if (row.node_memory.interval.high > 0) {
    object["memory_bytes_per_node"] = count_if_known(row.node_memory);
    object["interval_memory_bytes_per_node"] = json_of(row.node_memory.interval);
  }
  return object;
}

OrderedJson json_of(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  OrderedJson object = summary_of(prediction);
  if (prediction.ranks_per_node > 0) {
    object.update(
        json_of(compare_rank_counts({prediction}, prediction.ranks_per_node, false).rows[0]));
    for (const char* key : {"speedup", "efficiency"}) object.erase(key);
  }
  object["w_source"] = prediction.w_is_timed ? "timed" : "declared";
  object["partial"] = prediction.is_partial;
  object["machine"] = {
      {"name", machine.name}, {"r", machine.r}, {"g", machine.g}, {"l", machine.l}};
  if (prediction.gpu) add_gpu(object, *prediction.gpu);
  object["warnings"] = prediction.warnings;
  return object;
}

OrderedJson json_of(const Diagnosis& diagnosis) {
  const Breakdown& whole = diagnosis.whole;
  OrderedJson object{{"bound", name_of(whole.bound())},
                     {"breakdown",
                      {{"work", whole.work_seconds},
                       {"imbalance", whole.imbalance_seconds},
                       {"communication", whole.communication_seconds},
                       {"latency", whole.latency_seconds}}}};
  if (whole.host_seconds > 0) object["breakdown"]["host"] = whole.host_seconds;
  if (diagnosis.latest_host_rank) object["latest_host_rank"] = *diagnosis.latest_host_rank;
  if (const auto& efficiencies = diagnosis.efficiencies) {
    object["efficiencies"] = {{"parallel", efficiencies->parallel()},
                              {"load_balance", efficiencies->load_balance},
                              {"communication", efficiencies->communication()},
                              {"serialisation", efficiencies->serialisation},
                              {"transfer", efficiencies->transfer}};
  }
  return object;
}

std::string prediction_json(const Prediction& prediction) {
  return detail::json_text(prediction_object(prediction), 2) + "\n";
}

std::string study_json(const Study& study) {
  const Run& run = study.runs[study.focus];
  const Prediction& prediction = run.on_machines[0].prediction;
  const Diagnosis& diagnosis = study.breakdown(run, 0).diagnosis;
  OrderedJson object = profile_object(run.ledger, run.profile);
  if (run.origin == Origin::fitted) add_counts(object, prediction);
  object["basis"] = study.uses_measured_times(run) ? "measured" : "predicted";
  object.update(json_of(diagnosis));
  if (!prediction.known_seconds()) object["bound"] = object["breakdown"] = nullptr;
  if (const auto culprit = diagnosis.culprit(); culprit && prediction.known_seconds()) {
    object["culprit"] = naming(prediction.rows[*culprit].steps);
    object["gain_seconds"] = diagnosis.gain_seconds();
  }
  const Series& series = study.series_of(study.focus);
  const std::vector<ScalingRow>& rows = series.scalings[0].rows;
  if (const auto efficient = series.largest_efficient(0);
      efficient && rows.front().prediction.p < rows.back().prediction.p)
    object["efficient_ranks"] = rows[*efficient].prediction.p;
  if (!study.allocations.empty()) object["allocation"] = json_of(study.allocations[0]);
  object["answer"] = answer(study, study.focus, 0);
  if (!study.uses_measured_times(run)) object["prediction"] = prediction_object(prediction);
  return detail::json_text(object, 2) + "\n";
}

std::string difference_json(const Difference& difference) {
  OrderedJson object = changes_object(OrderedJson::object(), difference.total);
  object["warnings"] = difference.warnings;
  OrderedJson& rows = object["labels"] = OrderedJson::array();
  for (const Difference::Row& row : difference.rows)
    rows.push_back(changes_object({{"label", row.label}, {"phase", row.phase}}, row));
  return detail::json_text(object, 2) + "\n";
}

std::string machines_json(const std::vector<Machine>& machines) {
  OrderedJson list = OrderedJson::array();
  for (const Machine& machine : machines) list.push_back(OrderedJson::parse(machine.to_json()));
  return detail::json_document({{"machines", list}});
}

}  // namespace bsp::report
