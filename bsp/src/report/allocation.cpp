#include "report/allocation.hpp"

#include <fmt/format.h>

#include <bsp/core/input_file.hpp>
#include <bsp/report/report.hpp>

#include "report/gpu_parts.hpp"
#include "report/json_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

std::string job_of(const ScalingRow& row) {
  return counted(row.prediction.p, "rank") + " on " + counted(row.nodes, "node") +
         with_cards(row.prediction);
}

std::string hours_text(double hours) {
  return fmt::format("{:.3g}", hours);
}

Estimate node_hours_of(const ScalingRow& row) {
  return row.prediction.time() * (row.nodes / 3600.0);
}

std::string figures_of(const ScalingRow& row) {
  std::string text =
      fmt::format("Time {}, node-hours {}", with_interval(row.prediction.time(), seconds_text),
                  with_interval(node_hours_of(row), hours_text));
  if (row.node_memory.interval.high > 0)
    text += ", memory a node " + known_with_interval(row.node_memory, format_bytes);
  return text + ".";
}

std::string why_none(const Scaling& scaling) {
  const auto exceeds = [](const ScalingRow& row) { return row.memory_fit == MemoryFit::exceeds; };
  const std::optional<Node>& node = scaling.rows[0].prediction.machine.node;
  if (std::ranges::all_of(scaling.rows, exceeds)) {
    return scaling.rows.back().node_fit == MemoryFit::exceeds
               ? "none of these fits in the nodes' memory"
               : "none of these fits in the cards' memory";
  }
  if (!scaling.fastest) return "the time is unknown wherever the memory may suffice";
  if (!scaling.efficient) return "the time is unknown on the node counts that look efficient";
  if (!node || node->memory_bytes == 0)
    return "the machine does not say how much memory a node has";
  const std::optional<GpuPrediction>& gpu = scaling.rows[0].prediction.gpu;
  if (gpu && gpu->gpu_count > 0 && gpu->gpu.memory_bytes == 0)
    return "the GPU file does not say how much memory a card has";
  return "it is unknown whether the program fits in memory";
}

/// What the laws leave open on the fewest and on the most nodes that may have enough memory.
std::string open_times_sentence(const Scaling& scaling) {
  const auto range_on = [](const ScalingRow& row) {
    const auto [low, high] = row.prediction.figures().seconds.interval;
    return fmt::format("{} to {} on {}", format_seconds(low), format_seconds(high),
                       counted(row.nodes, "node"));
  };
  const ScalingRow& fewest = *std::ranges::find_if(
      scaling.rows, [](const ScalingRow& row) { return row.memory_fit != MemoryFit::exceeds; });
  const ScalingRow& most = scaling.rows.back();
  return "The laws allow " + range_on(fewest) +
         (&fewest == &most ? "" : ", and " + range_on(most)) + ".";
}

/// Names the label whose laws leave most open, on the first count whose time is unknown.
std::optional<std::string> doubt_sentence(const Scaling& scaling) {
  const auto open = std::ranges::find_if(scaling.rows, [](const ScalingRow& row) {
    return row.memory_fit != MemoryFit::exceeds && !row.prediction.known_seconds();
  });
  if (open == scaling.rows.end() || open->prediction.rows.empty()) return std::nullopt;
  const auto interval_of = [](const PredictionRow& row) {
    return row.cost.figures().seconds.interval;
  };
  const PredictionRow& widest = *std::ranges::max_element(
      open->prediction.rows, {},
      [&](const PredictionRow& row) { return interval_of(row).high - interval_of(row).low; });
  return fmt::format(
      "On {}, most of the doubt is in \"{}\", which may take {} to {}.",
      counted(open->nodes, "node"), shortened(name_of(widest.steps.phase, widest.steps.label)),
      format_seconds(interval_of(widest).low), format_seconds(interval_of(widest).high));
}

std::string limit_sentence(const Scaling& scaling, const ScalingLimit& limit) {
  const ScalingRow& row = scaling.rows[limit.row];
  const std::string_view cause =
      limit.cause == Bound::work ? "compute that more ranks do not shorten" : name_of(limit.cause);
  return fmt::format("What limits scaling is {}, above all in \"{}\". On {} the run takes {}.",
                     cause, shortened(name_of(limit.phase, limit.label)),
                     counted(row.nodes, "node"), format_seconds(row.prediction.predicted_seconds));
}

std::vector<std::string> choice_paragraphs(const Scaling& scaling) {
  const auto chosen = scaling.recommended ? scaling.recommended : scaling.efficient;
  const ScalingRow& last = scaling.rows.back();
  if (!chosen) {
    if (last.memory_fit != MemoryFit::exceeds) return {open_times_sentence(scaling)};
    if (last.node_fit != MemoryFit::exceeds) return {};
    return {fmt::format("With {}, a node needs {}.", job_of(last),
                        known_with_interval(last.node_memory, format_bytes))};
  }
  const ScalingRow& row = scaling.rows[*chosen];
  const bool are_all_timed = std::ranges::all_of(scaling.rows, [](const ScalingRow& each) {
    return each.prediction.known_seconds().has_value();
  });
  const bool do_all_fit = std::ranges::all_of(scaling.rows, &ScalingRow::surely_fits);
  const std::string rule =
      fmt::format("the {} {} that uses its node-hours at least {} as well as the cheapest{}",
                  scaling.is_weak ? "largest" : "fastest", are_all_timed ? "here" : "of known time",
                  percent(Scaling::least_efficiency),
                  scaling.recommended && !do_all_fit ? " that surely fits" : "");
  std::string reason = scaling.recommended ? "It is " + rule + "."
                                           : "Memory aside, " + rule + " is " + job_of(row) + ".";
  if (const auto [least, most] = scaling.recommended_nodes; least < most)
    reason += fmt::format(" Within the intervals that could be from {} to {} nodes.", least, most);
  if (row.prediction.model == "formula") reason += " A formula says nothing of memory.";
  std::vector<std::string> paragraphs{figures_of(row), reason};
  if (!scaling.recommended) std::swap(paragraphs[0], paragraphs[1]);
  if (scaling.limit) paragraphs.push_back(limit_sentence(scaling, *scaling.limit));
  if (&row == &last) paragraphs.emplace_back("More nodes were not tried.");
  if (scaling.fastest && scaling.fastest != chosen) {
    const ScalingRow& fastest = scaling.rows[*scaling.fastest];
    paragraphs.push_back("Fastest: " + job_of(fastest) + ": " +
                         with_interval(fastest.prediction.time(), seconds_text));
  }
  return paragraphs;
}

}  // namespace

std::string allocation_headline(const Scaling& scaling) {
  return scaling.recommended ? "Recommended: " + job_of(scaling.rows[*scaling.recommended])
                             : "No recommendation: " + why_none(scaling);
}

std::vector<std::string> allocation_paragraphs(const Scaling& scaling) {
  std::vector<std::string> paragraphs = choice_paragraphs(scaling);
  if (const auto doubt = doubt_sentence(scaling)) paragraphs.push_back(*doubt);
  std::ranges::move(card_paragraphs(scaling.rows[scaling.described()].prediction),
                    std::back_inserter(paragraphs));
  return paragraphs;
}

std::string deciding_rehearsal(const Scaling& scaling) {
  for (const ScalingRow& row : scaling.rows) {
    const std::optional<Node>& node = row.prediction.machine.node;
    const std::optional<GpuPrediction>& gpu = row.prediction.gpu;
    const bool is_fit_open =
        (row.node_fit == MemoryFit::unknown && node && node->memory_bytes > 0) ||
        (gpu && gpu->memory_fit() == MemoryFit::unknown && gpu->gpu.memory_bytes > 0 &&
         gpu->memory.interval.high > 0);
    if (row.memory_fit != MemoryFit::exceeds &&
        (is_fit_open || !row.prediction.known_seconds() || !row.node_memory.known()))
      return row.prediction.next_rehearsal;
  }
  return "";
}

std::string rehearsal_advice(const std::string& rehearsal) {
  return rehearsal.empty()
             ? ""
             : "The runs so far leave some figures open. The one that would tell most:\n  " +
                   rehearsal + "\n";
}

OrderedJson json_of(const Scaling& scaling) {
  const Prediction& first = scaling.rows.at(0).prediction;
  const auto ranks_at = [&](std::optional<std::size_t> place) {
    return place ? OrderedJson(scaling.rows[*place].prediction.p) : OrderedJson();
  };
  OrderedJson object{{"model", first.model},
                     {"machine", first.machine.name},
                     {"ranks_per_node", scaling.ranks_per_node},
                     {"recommended_ranks", ranks_at(scaling.recommended)},
                     {"efficient_ranks", ranks_at(scaling.efficient)},
                     {"fastest_ranks", ranks_at(scaling.fastest)},
                     {"warnings", scaling.warnings}};
  if (scaling.recommended) object["interval_nodes"] = json_of(scaling.recommended_nodes);
  OrderedJson cards;
  add_cards(cards, scaling.rows[scaling.described()].prediction);
  for (const char* key :
       {"gpus_per_node", "gpu_transfer", "gpus_needed", "interval_gpus_needed", "gpus_beat_cpus"}) {
    if (cards.contains(key)) object[key] = cards[key];
  }
  if (const auto& limit = scaling.limit)
    object["limit"] = {
        {"cause", name_of(limit->cause)}, {"phase", limit->phase}, {"label", limit->label}};
  if (const std::string rehearsal = deciding_rehearsal(scaling); !rehearsal.empty())
    object["next_rehearsal"] = rehearsal;
  for (const ScalingRow& row : scaling.rows) {
    OrderedJson& entry = object["rows"].emplace_back(summary_of(row.prediction));
    entry.update(json_of(row));
    if (row.prediction.gpu) add_terms(entry, *row.prediction.gpu);
  }
  return object;
}

std::string scaling_json(const Scaling& scaling) {
  return detail::json_document(json_of(scaling));
}

std::string scaling_text(const Scaling& scaling) {
  const Prediction& first = scaling.rows.at(0).prediction;
  const bool has_classic = first.classic_seconds.has_value();
  std::vector<std::string> headings{"ranks",      "nodes",      "time",       "speed-up",
                                    "efficiency", "node-hours", "memory/node"};
  if (has_classic) headings.emplace_back("classic");
  Table table(headings);
  bool is_any_too_large = false;
  for (const ScalingRow& row : scaling.rows) {
    is_any_too_large |= row.memory_fit == MemoryFit::exceeds;
    const auto if_timed = [&](const std::string& text) {
      return row.prediction.known_seconds() ? text : "-";
    };
    std::vector<std::string> cells{std::to_string(row.prediction.p),
                                   std::to_string(row.nodes),
                                   known_text(row.prediction.figures().seconds, seconds_text),
                                   if_timed(fmt::format("{:.1f}", row.speedup)),
                                   if_timed(percent(row.efficiency)),
                                   if_timed(hours_text(row.node_hours)),
                                   memory_cell(row.node_memory, row.node_fit)};
    if (has_classic) cells.push_back(format_seconds(row.prediction.known_classic_seconds()));
    table.add(cells);
  }
  const char* footnote = first.has_gpu_work() ? "! is more than a node or a card has.\n"
                                              : "! is more than a node has.\n";
  std::string text =
      fmt::format("Model: {}{}, {} a node\n\n{}\n{}{}", first.model,
                  first.machine.name.empty() ? "" : ", on " + printable(first.machine.name),
                  counted(scaling.ranks_per_node, "rank"), table.text(),
                  card_table(scaling) + (is_any_too_large ? footnote : ""),
                  wrapped(allocation_headline(scaling)));
  for (const std::string& paragraph : allocation_paragraphs(scaling)) text += wrapped(paragraph);
  return text + rehearsal_advice(deciding_rehearsal(scaling));
}

}  // namespace bsp::report
