#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "report/allocation.hpp"
#include "report/gpu_parts.hpp"
#include "report/text_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

/// The lines on memory, and on what the laws of a model leave open.
std::string memory_of_a_node(const Prediction& prediction) {
  if (prediction.ranks_per_node == 0) return "";
  const ScalingRow row =
      compare_rank_counts({prediction}, prediction.ranks_per_node, false).rows[0];
  return "Memory of a node: " + known_with_interval(row.node_memory, format_bytes) +
         fit_clause(row.node_fit) + "\n";
}

std::string open_points(const Prediction& prediction) {
  std::string text;
  if (const Estimate memory = prediction.rank_memory(); memory.interval.high > 0)
    text = "Memory of a rank: " + known_with_interval(memory, format_bytes) + "\n" +
           memory_of_a_node(prediction);
  return prediction.has_unknown() ? text + rehearsal_advice(prediction.next_rehearsal) : text;
}

std::string verdict(const Prediction& prediction) {
  if (!prediction.known_seconds())
    return "Time: " + known_with_interval(prediction.figures().seconds, seconds_text) + "\n" +
           open_points(prediction);
  const bool is_refined = prediction.classic_seconds.has_value();
  std::string text = fmt::format(
      fmt::runtime(is_refined ? "Predicted {} = {} compute + {} communication + {} latency\n"
                              : "Predicted {} = {} (W/r) + {} (g H) + {} (l S)\n"),
      format_seconds(prediction.predicted_seconds),
      format_seconds(prediction.compute_seconds - prediction.gpu_seconds),
      format_seconds(prediction.communication_seconds), format_seconds(prediction.latency_seconds));
  if (prediction.gpu_seconds > 0)
    text += fmt::format("          + {} on GPUs\n", format_seconds(prediction.gpu_seconds));
  if (prediction.hidden_seconds > 0)
    text += fmt::format("Overlapped compute hides a further {} of communication and latency.\n",
                        format_seconds(prediction.hidden_seconds));
  if (const auto& interval = prediction.interval) {
    text += fmt::format("Likely between {} and {}", format_seconds(interval->low),
                        format_seconds(interval->high));
    if (prediction.known_classic_seconds())
      text += "; the classic model says " + format_seconds(prediction.classic_seconds);
    text += "\n";
  }
  text += open_points(prediction);
  if (prediction.has_groups)
    text += "Ranks do not all sync together, so the total is the longest chain of supersteps.\n";
  if (!prediction.measured_seconds) return text;

  text += "Measured  " + format_seconds(prediction.measured_seconds);
  if (prediction.error()) text += "; the prediction is off by " + format_error(prediction.error());
  text += "\n";
  if (prediction.communication_error()) {
    text +=
        fmt::format("Communication alone: predicted {}, measured {}, off by {}\n",
                    format_seconds(prediction.communication_seconds + prediction.latency_seconds),
                    format_seconds(prediction.measured_communication_seconds),
                    format_error(prediction.communication_error()));
  }
  if (prediction.reads_compute_times) {
    text +=
        "Compute is priced by this run's own times, so the errors are those of the\ncommunication "
        "alone.\n";
  } else if (prediction.w_is_timed) {
    text +=
        "* The program declares no work on the host, so w is its timed compute times r,\n"
        "  and the errors are those of the communication alone.\n";
  }
  return text;
}

/// A remark for a classic prediction whose declared work ran well below r. Otherwise empty.
std::string rate_remark(const Prediction& prediction) {
  if (prediction.classic_seconds || prediction.gpu) return "";
  double flops = 0;
  double seconds = 0;
  for (const PredictionRow& row : prediction.rows) {
    const StepSums& sums = row.steps.sums;
    if (sums.w == 0 || !sums.timing) continue;
    flops += sums.w * sums.mean_share();
    seconds += sums.timing->compute.largest;
  }
  if (seconds <= 0 || flops / seconds > 0.8 * prediction.machine.r) return "";
  return fmt::format(
      "The declared work ran at {}, below r: the classic model prices every\n"
      "flop alike, and knows nothing of memory traffic or undeclared work.\n",
      format_rate(flops / seconds));
}

std::string heading(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  const std::string job = counted(prediction.p, "rank") +
                          (machine.name.empty() ? "" : " on " + printable(machine.name));
  if (prediction.classic_seconds)
    return fmt::format("Refined model, {}, {} to a node\n\n", job,
                       std::min(prediction.p, prediction.ranks_per_node));
  return fmt::format("{}, {}\nr = {}, g = {} a word, l = {}\n\n",
                     prediction.model == "formula" ? "Formula" : "Classic model", job,
                     format_rate(machine.r), format_seconds(machine.g), format_seconds(machine.l));
}

std::string refined_explanation(const Prediction& prediction) {
  std::string text = "Refined: T = compute + communication + latency\n";
  const auto add = [&](const std::string& name, const Cost& cost) {
    text +=
        fmt::format("{}\n  {:g} + {:g} + {:g} = {:g} s\n", printable(name), cost.compute_seconds,
                    cost.communication_seconds, cost.latency_seconds, cost.predicted_seconds);
  };
  for (const auto& [steps, cost] : prediction.rows) add(name_of(steps), cost);
  add("total", prediction);
  return text + "\nClassic: ";
}

}  // namespace

std::string classic_sum(const Machine& machine, const Cost& cost) {
  const std::array terms{cost.w / machine.r, machine.g * cost.h,
                         machine.l * static_cast<double>(cost.supersteps)};
  const double seconds = terms[0] + terms[1] + terms[2];
  std::string text = fmt::format(
      "  {:.10g} / {:g} + {:g} * {:.10g} + {:g} * {}\n  = {:g} = {:g} s\n", cost.w, machine.r,
      machine.g, cost.h, machine.l, cost.supersteps, fmt::join(terms, " + "), seconds);
  const double shown = seconds - cost.classic_hidden_seconds;
  if (cost.classic_hidden_seconds > 0)
    text += fmt::format("  - {:g} of g * H that overlaps with w = {:g} s\n",
                        cost.classic_hidden_seconds, shown);
  if (cost.classic_gpu_seconds > 0)
    text += fmt::format("  + {:g} on GPUs = {:g} s\n", cost.classic_gpu_seconds,
                        shown + cost.classic_gpu_seconds);
  return text;
}

std::optional<double> judged_error(const Prediction& prediction, const Cost& cost) {
  return prediction.judges_whole_time() ? prediction.error_of(cost) : cost.communication_error();
}

double longest_seconds(const PredictionRow& row) {
  return std::max(row.cost.predicted_seconds, row.cost.measured_seconds.value_or(0));
}

std::string prediction_text(const Prediction& prediction) {
  std::string text = heading(prediction);
  if (prediction.model == "formula") return text + verdict(prediction);

  const bool is_timed = prediction.measured_seconds.has_value();
  const bool is_refined = prediction.classic_seconds.has_value();
  std::vector<std::string> headings{"superstep", "count",
                                    prediction.w_is_timed && !is_refined ? "w*" : "w", "h"};
  if (is_refined || is_timed) headings.emplace_back(is_refined ? "classic" : "l");
  headings.emplace_back("predicted");
  if (is_timed)
    headings.insert(headings.end(),
                    {"measured", prediction.judges_whole_time() ? "error" : "comm. error"});

  const auto cells = [&](const std::string& name, const Cost& cost, double divisor, double l) {
    const CostEstimates figures = cost.figures();
    std::vector<std::string> row{
        name,
        known_text(figures.supersteps,
                   [](double count) { return format_count(std::round(count)); }),
        known_text(figures.w * (1 / divisor), format_count),
        known_text(figures.h * (1 / divisor), format_count)};
    if (is_refined || is_timed)
      row.push_back(format_seconds(is_refined ? cost.known_classic_seconds() : l / divisor));
    row.push_back(known_text(figures.seconds, seconds_text));
    if (is_timed) {
      row.push_back(format_seconds(cost.measured_seconds));
      row.push_back(format_error(judged_error(prediction, cost)));
    }
    return row;
  };
  const auto measured_l = [](const PredictionRow& row) {
    return row.steps.sums.timing.value_or(Timing{}).l;
  };

  Table table(headings);
  const std::string left_out =
      add_heaviest(table, prediction.rows, longest_seconds, [&](const PredictionRow& row) {
        return cells(name_of(row.steps), row.cost, static_cast<double>(row.cost.supersteps),
                     measured_l(row) / row.steps.sums.mean_share());
      });
  double total_l = 0;
  for (const PredictionRow& row : prediction.rows) total_l += measured_l(row);
  table.add(cells("total", prediction, 1, total_l));

  text += table.text() + "\n" + left_out;
  text += is_timed && !is_refined
              ? "w (flops), h (words) and the measured l are per superstep; the total sums them.\n"
              : "w (flops) and h (words) are per superstep; the total sums them.\n";
  text += verdict(prediction) + rate_remark(prediction);
  if (!prediction.gpu) return text;
  text += kernel_table(*prediction.gpu) + "\n" + wrapped(gpu_paragraph(*prediction.gpu));
  for (const std::string& paragraph : card_paragraphs(prediction)) text += wrapped(paragraph);
  return text;
}

std::string explanation_text(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  const auto sum = [&](const std::string& name, const Cost& cost) {
    return printable(name) + "\n" + classic_sum(machine, cost);
  };
  if (prediction.has_unknown())
    return "There are no sums to write out while a figure is unknown.\n";
  if (prediction.model == "formula")
    return fmt::format("p = {}, r = {:g}, g = {:g}, l = {:g}\n", prediction.p, machine.r, machine.g,
                       machine.l);
  std::string text = (prediction.classic_seconds ? refined_explanation(prediction) : "") +
                     "T = W / r + g * H + l * S\n";
  if (prediction.has_groups) return text + sum("the longest chain of supersteps", prediction);
  for (const auto& [steps, cost] : prediction.rows) text += sum(name_of(steps), cost);
  return text + sum("total", prediction);
}

}  // namespace bsp::report
