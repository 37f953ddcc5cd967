#include <functional>

#include <fmt/format.h>

#include <bsp/report/report.hpp>

#include "report/allocation.hpp"
#include "report/answer.hpp"
#include "report/gpu_parts.hpp"
#include "report/text_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string terms_table(const Prediction& prediction) {
  const bool is_timed = prediction.measured_seconds.has_value();
  std::vector<std::string> headings{"superstep", "count", "W", "H", "w/r", "g*h", "l", "predict"};
  if (is_timed)
    headings.insert(headings.end(),
                    {"measured", prediction.judges_whole_time() ? "error" : "error*"});
  const auto cells = [&](const std::string& name, const Cost& cost) {
    const CostEstimates figures = cost.figures();
    std::vector<std::string> row{
        name,
        figures.supersteps.known() ? format_count(static_cast<double>(cost.supersteps)) : "unknown",
        known_text(figures.w, format_count), known_text(figures.h, format_count)};
    row.push_back(cost.known_seconds() ? format_seconds(cost.compute_seconds) : "-");
    for (const double seconds : {cost.communication_seconds, cost.latency_seconds})
      row.push_back(cost.are_exchanges_known() ? format_seconds(seconds) : "-");
    row.push_back(known_text(figures.seconds, seconds_text));
    if (is_timed)
      row.insert(row.end(), {format_seconds(cost.measured_seconds),
                             format_error(judged_error(prediction, cost))});
    return row;
  };
  Table table(headings);
  const std::string left_out = add_heaviest(
      table, prediction.rows, longest_seconds,
      [&](const PredictionRow& row) { return cells(name_with_source(row.steps), row.cost); });
  table.add(cells("total", prediction));
  std::string text = table.text() + "\n" + left_out;
  if (is_timed && !prediction.judges_whole_time())
    text += "* Of g*h + l alone, since compute is priced by this run's own times.\n";
  if (prediction.has_unknown()) return text;
  if (prediction.classic_seconds)
    text += "The table has the refined model's terms. The classic one says:\n";
  return text + "T = W / r + g * H + l * S\n" + classic_sum(prediction.machine, prediction);
}

std::string efficiencies_table(const Study& study, const Run& run) {
  std::vector<std::string> headings{"efficiency"};
  std::vector<Efficiencies> columns;
  const auto add_column = [&](const char* name, const TimeBreakdown& breakdown) {
    if (!breakdown.diagnosis.efficiencies) return;
    headings.emplace_back(name);
    columns.push_back(*breakdown.diagnosis.efficiencies);
  };
  if (!study.uses_measured_times(run)) add_column("predicted", run.on_machines[0]);
  if (run.measured) add_column("measured", *run.measured);
  if (columns.empty()) return "";

  Table table(headings);
  const auto add = [&](const char* name, auto value) {
    std::vector<std::string> cells{name};
    for (const Efficiencies& column : columns) cells.push_back(percent(std::invoke(value, column)));
    table.add(cells);
  };
  add("parallel", &Efficiencies::parallel);
  add("  load balance", &Efficiencies::load_balance);
  add("  communication", &Efficiencies::communication);
  add("    serialisation", &Efficiencies::serialisation);
  add("    transfer", &Efficiencies::transfer);
  return "\n" + table.text();
}

}  // namespace

std::string answer_text(const Study& study, bool has_colour) {
  const auto heading = [&](const std::string& words) {
    return (has_colour ? "\x1b[1;36m" + words + "\x1b[0m" : words) + "\n";
  };
  const Run& run = study.runs[study.focus];
  std::string text;
  if (run.origin == Origin::fitted) {
    const Scaling& allocation = study.allocations[0];
    text = heading(allocation_headline(allocation));
    for (const std::string& paragraph : allocation_paragraphs(allocation))
      text += wrapped(paragraph);
    text += rehearsal_advice(deciding_rehearsal(allocation)) + "\n";
  }
  text += heading(headline(study, run, 0));
  for (const std::string& paragraph : answer(study, study.focus, 0))
    text += wrapped(paragraph) + "\n";
  return text;
}

std::string study_text(const Study& study, bool has_colour) {
  const Run& run = study.runs[study.focus];
  std::string text = run_heading(run.ledger, run.on_machines[0].prediction.supersteps) + "\n" +
                     answer_text(study, has_colour);
  text += study.uses_measured_times(run) ? profile_table(run.ledger, run.profile)
                                         : terms_table(run.on_machines[0].prediction);
  if (const auto& gpu = run.on_machines[0].prediction.gpu) text += kernel_table(*gpu);
  text += region_table(run.ledger, run.profile) + mpi_call_table(run.ledger);
  return text + efficiencies_table(study, run) + outside_time_lines(run.profile) +
         memory_line(run.ledger);
}

}  // namespace bsp::report
