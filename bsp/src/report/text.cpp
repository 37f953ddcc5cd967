#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>
#include <bsp/report/table.hpp>

namespace bsp::report {
namespace {

constexpr std::size_t most_rows = 40;

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string name_of(const ProfileRow& row) {
  const std::string label = row.label.empty() ? "(no label)" : row.label;
  return row.phase.empty() ? label : row.phase + "/" + label;
}

/// Adds to `table` the `cells` of the rows with the greatest `weight`, in their own order.
/// Returns a line about the others, if there are any.
template <class Row, class Weight, class Cells>
std::string add_heaviest(Table& table, const std::vector<Row>& rows, Weight weight, Cells cells) {
  std::vector<std::size_t> places(rows.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::stable_sort(places, std::greater{}, [&](std::size_t i) { return weight(rows[i]); });
  places.resize(std::min(places.size(), most_rows));
  std::ranges::sort(places);
  for (const std::size_t place : places) table.add(cells(rows[place]));
  if (places.size() == rows.size()) return "";
  return fmt::format("The total includes {} shorter rows; --json has them all.\n",
                     rows.size() - places.size());
}

std::vector<std::string> profile_cells(const std::string& name, const StepSums& sums) {
  std::vector<std::string> cells{name, format_count(static_cast<double>(sums.count)),
                                 format_count(sums.w), format_count(sums.h)};
  if (const auto& timing = sums.timing) {
    for (const double seconds : {timing->compute.mean, timing->wait.mean, timing->transfer.mean,
                                 timing->l, timing->seconds}) {
      cells.push_back(format_seconds(seconds));
    }
  }
  return cells;
}

std::string time_shares(const Ledger& ledger, const Timing& timing) {
  if (timing.seconds <= 0) return "";
  const auto percent = [&](double seconds) { return 100 * seconds / timing.seconds; };
  std::string text = fmt::format(
      "Times are means over the ranks: {:.0f}% compute, {:.0f}% wait, {:.0f}% transfer, {:.0f}% "
      "barrier.\n",
      percent(timing.compute.mean), percent(timing.wait.mean), percent(timing.transfer.mean),
      percent(timing.l));
  if (ledger.p > 1 && timing.compute.mean > 0) {
    text += fmt::format("Imbalance: each superstep's slowest rank computed {:.2f} x the mean.\n",
                        timing.compute.largest / timing.compute.mean);
  }
  return text;
}

std::string verdict(const Prediction& prediction) {
  std::string text = fmt::format(
      "Predicted {} = {} (W/r) + {} (g H) + {} (l S)\n",
      format_seconds(prediction.predicted_seconds), format_seconds(prediction.compute_seconds),
      format_seconds(prediction.communication_seconds), format_seconds(prediction.latency_seconds));
  if (prediction.has_groups)
    text += "Groups run side by side, so the total is the longest chain of supersteps.\n";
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
  if (prediction.w_is_timed) {
    text +=
        "* The program declares no work, so w is its timed compute times r, and the\n"
        "  errors are those of the communication alone.\n";
  }
  return text;
}

/// Says why the classic model misses, where the reason is its flop rate.
std::string rate_remark(const Prediction& prediction) {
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

}  // namespace

std::string profile_text(const Ledger& ledger, const Profile& profile) {
  const StepSums& total = profile.total();
  std::string text =
      fmt::format("{}{}, {}", ledger.program.empty() ? "" : printable(ledger.program) + ": ",
                  counted(ledger.p, "rank"), counted(total.count, "superstep"));
  for (const auto& [name, value] : ledger.parameters) {
    text += fmt::format(", {} = {}", printable(name), value);
  }
  text += "\n";
  if (ledger.is_partial) text += "Partial: the run did not finish.\n";
  if (!ledger.error.empty()) text += printable(ledger.error) + "\n";

  std::vector<std::string> headings{"superstep", "count", "W", "H"};
  if (total.timing) headings.insert(headings.end(), {"compute", "wait", "transfer", "l", "time"});
  Table table(headings);
  const auto cells = [&](const ProfileRow& row) {
    auto all = profile_cells(name_of(row), row.sums);
    all.resize(headings.size());
    return all;
  };
  const auto weight = [](const ProfileRow& row) {
    return row.sums.timing ? row.sums.timing->seconds : row.sums.w + row.sums.h;
  };
  const std::string left_out = add_heaviest(table, profile.rows(), weight, cells);
  table.add(profile_cells("total", total));
  text += "\n" + table.text() + "\n" + left_out;

  text += total.timing ? time_shares(ledger, *total.timing) : "The ledger holds no times.\n";
  if (ledger.peak_memory_bytes > 0) {
    text += "Peak memory of a rank: " + format_bytes(ledger.peak_memory_bytes) + "\n";
  }
  return text;
}

std::string prediction_text(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  std::string text = fmt::format(
      "Classic model, {}{}\nr = {}, g = {} a word, l = {}\n\n", counted(prediction.p, "rank"),
      machine.name.empty() ? "" : " on " + printable(machine.name), format_rate(machine.r),
      format_seconds(machine.g), format_seconds(machine.l));

  const bool is_timed = prediction.measured_seconds.has_value();
  std::vector<std::string> headings{"superstep", "count", prediction.w_is_timed ? "w*" : "w", "h"};
  if (is_timed) headings.emplace_back("l");
  headings.emplace_back("predicted");
  if (is_timed) headings.insert(headings.end(), {"measured", "error"});

  const auto cells = [&](const std::string& name, const Cost& cost, double divisor, double l) {
    std::vector<std::string> row{name, format_count(static_cast<double>(cost.supersteps)),
                                 format_count(cost.w / divisor), format_count(cost.h / divisor)};
    if (is_timed) row.push_back(format_seconds(l / divisor));
    row.push_back(format_seconds(cost.predicted_seconds));
    if (is_timed) {
      row.push_back(format_seconds(cost.measured_seconds));
      row.push_back(format_error(prediction.w_is_timed ? cost.communication_error()
                                                       : prediction.error_of(cost)));
    }
    return row;
  };
  const auto measured_l = [](const PredictionRow& row) {
    return row.steps.sums.timing.value_or(Timing{}).l;
  };

  Table table(headings);
  const std::string left_out = add_heaviest(
      table, prediction.rows,
      [](const PredictionRow& row) {
        return std::max(row.cost.predicted_seconds, row.cost.measured_seconds.value_or(0));
      },
      [&](const PredictionRow& row) {
        return cells(name_of(row.steps), row.cost, static_cast<double>(row.cost.supersteps),
                     measured_l(row) / row.steps.sums.mean_share());
      });
  double total_l = 0;
  for (const PredictionRow& row : prediction.rows) total_l += measured_l(row);
  table.add(cells("total", prediction, 1, total_l));

  text += table.text() + "\n" + left_out;
  text += is_timed
              ? "w (flops), h (words) and the measured l are per superstep; the total sums them.\n"
              : "w (flops) and h (words) are per superstep; the total sums them.\n";
  return text + verdict(prediction) + rate_remark(prediction);
}

std::string explanation_text(const Prediction& prediction) {
  const Machine& machine = prediction.machine;
  const auto sum = [&](const std::string& name, const Cost& cost) {
    return fmt::format(
        "{}\n  {:.10g} / {:g} + {:g} * {:.10g} + {:g} * {}\n  = {:g} + {:g} + {:g} = {:g} s\n",
        printable(name), cost.w, machine.r, machine.g, cost.h, machine.l, cost.supersteps,
        cost.compute_seconds, cost.communication_seconds, cost.latency_seconds,
        cost.predicted_seconds);
  };
  std::string text = "T = W / r + g * H + l * S\n";
  if (prediction.has_groups) return text + sum("the longest chain of supersteps", prediction);
  for (const auto& [steps, cost] : prediction.rows) text += sum(name_of(steps), cost);
  return text + sum("total", prediction);
}

std::string machine_text(const Machine& machine) {
  const ProbeRecord probe = machine.probe.value_or(ProbeRecord{});
  Table table({"", "value", "95% interval"});
  const auto add = [&](const char* name, double value, Interval interval, auto format) {
    table.add({name, format(value),
               machine.probe ? format(interval.low) + " to " + format(interval.high) : "-"});
  };
  add("r, per rank", machine.r, probe.r, format_rate);
  add("g, per word", machine.g, probe.g, format_seconds);
  add("l, per barrier", machine.l, probe.l, format_seconds);
  return fmt::format("{}, {}\n{}", printable(machine.name), counted(machine.p, "rank"),
                     table.text());
}

}  // namespace bsp::report
