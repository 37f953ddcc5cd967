#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string advice(const Scaling& scaling) {
  if (!scaling.recommended || !scaling.fastest) return "None of these fits in the nodes' memory.\n";
  const auto describe = [&](const ScalingRow& row) {
    const Prediction& prediction = row.prediction;
    std::string text =
        fmt::format("{} on {}: {}", counted(prediction.p, "rank"), counted(row.nodes, "node"),
                    format_seconds(prediction.predicted_seconds));
    if (const auto& interval = prediction.interval)
      text +=
          fmt::format(" ({} to {})", format_seconds(interval->low), format_seconds(interval->high));
    return text + "\n";
  };
  const ScalingRow& recommended = scaling.rows[*scaling.recommended];
  std::string text = "Recommended: " + describe(recommended);
  text +=
      fmt::format("  the {} here that uses its node-hours at least {} as well as the cheapest\n",
                  scaling.is_weak ? "largest" : "fastest", percent(Scaling::least_efficiency));
  if (scaling.fastest != scaling.recommended)
    text += "Fastest: " + describe(scaling.rows[*scaling.fastest]);
  return text;
}

}  // namespace

std::string scaling_text(const Scaling& scaling) {
  const Prediction& first = scaling.rows.at(0).prediction;
  const bool has_classic = first.classic_seconds.has_value();
  std::vector<std::string> headings{"ranks",      "nodes",      "time",       "speed-up",
                                    "efficiency", "node-hours", "memory/node"};
  if (has_classic) headings.emplace_back("classic");
  Table table(headings);
  bool is_any_too_large = false;
  for (const ScalingRow& row : scaling.rows) {
    is_any_too_large |= !row.fits_in_memory;
    std::vector<std::string> cells{
        std::to_string(row.prediction.p),
        std::to_string(row.nodes),
        format_seconds(row.prediction.predicted_seconds),
        fmt::format("{:.1f}", row.speedup),
        percent(row.efficiency),
        fmt::format("{:.3g}", row.node_hours),
        (row.fits_in_memory ? "" : "!") +
            (row.memory_bytes_per_node > 0 ? format_bytes(row.memory_bytes_per_node) : "-")};
    if (has_classic) cells.push_back(format_seconds(row.prediction.classic_seconds));
    table.add(cells);
  }
  return fmt::format("Model: {}{}, {} a node\n\n{}\n{}{}", first.model,
                     first.machine.name.empty() ? "" : ", on " + printable(first.machine.name),
                     counted(scaling.ranks_per_node, "rank"), table.text(),
                     is_any_too_large ? "! is more than a node has.\n" : "", advice(scaling));
}

std::string model_text(const Model& model) {
  std::string text = model.program.empty() ? "Fitted" : printable(model.program) + ", fitted";
  for (const auto& [name, range] : model.ranges)
    text += fmt::format(" for {} = {:g} to {:g},", name, range.low, range.high);
  for (const auto& [name, value] : model.constants)
    text += fmt::format(" at {} = {:g},", name, value);
  text.back() = '\n';
  const auto line = [](std::string_view name, const FittedFormula& fitted) {
    return fmt::format("  {:<7} = {:<54} {:>6}\n", name, fitted.formula.text(),
                       fitted.error < 5e-4 ? "exact" : percent(fitted.error));
  };
  for (const ModelPart& part : model.parts) {
    text += printable(name_of(part.phase, part.label)) + "\n";
    for (const char* name : {"members", "calls", "value", "S", "W", "H", "compute"}) {
      if (const auto found = part.formulas.find(name); found != part.formulas.end())
        text += line(name, found->second);
    }
  }
  return text + "each rank\n" + line("memory", model.memory) +
         "\nW is in flops, H in words, memory in bytes, and compute in seconds with the data\nin "
         "the cache. At the right: the error at ledgers that were left out of the fit.\n";
}

}  // namespace bsp::report
