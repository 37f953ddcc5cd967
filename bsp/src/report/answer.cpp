#include "report/answer.hpp"

#include <array>

#include <fmt/format.h>

#include "report/gpu_parts.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

struct Cause {
  const char* name;
  const char* gone;
  const char* advice;
};

const Cause& cause_of(Bound bound) {
  static constexpr std::array<Cause, 5> causes{{
      {"work (w/r)", "If it computed in no time",
       "Faster code there, or more ranks, would help; a faster network hardly."},
      {"load imbalance", "With its work spread evenly",
       "Share that work out better before you ask for more ranks."},
      {"communication (g*h)", "If its data travelled for free",
       "Send fewer words there, or spread them over more senders and receivers."},
      {"latency (l)", "If its barriers cost nothing",
       "Merge supersteps, or do more in each; more ranks only make a barrier dearer."},
      {"a late host", "If all ranks entered the block together",
       "Balance the host's own code between the blocks; a faster network would not help."},
  }};
  return causes[static_cast<std::size_t>(bound)];
}

/// An MPI program whose ranks have equal work may still wait for each other's.
const Cause& cause_in(const Run& run, const Diagnosis& diagnosis) {
  static constexpr Cause serialisation{"ranks waiting for each other's turn",
                                       "If no rank had to wait for another",
                                       "The ranks' totals are even, but their work comes at "
                                       "different times, as when a pipeline fills. "
                                       "Send sooner, or in smaller blocks."};
  const std::optional<Efficiencies>& efficiencies = diagnosis.efficiencies;
  const bool is_serial = run.ledger.is_from_mpi_calls &&
                         diagnosis.whole.bound() == Bound::imbalance && efficiencies &&
                         efficiencies->serialisation < efficiencies->load_balance;
  return is_serial ? serialisation : cause_of(diagnosis.whole.bound());
}

std::string machine_name(const Machine& machine) {
  return machine.name.empty() ? "the given machine" : shortened(machine.name);
}

std::string predicted_sentence(const Study& study, const Prediction& prediction) {
  std::string text =
      fmt::format("On {} of {}{}, the {} model predicts {}", counted(prediction.p, "rank"),
                  study.are_machines_assumed ? "the illustrative machine " : "",
                  machine_name(prediction.machine), prediction.model,
                  format_seconds(prediction.predicted_seconds));
  if (!prediction.interval) return text + "; that model gives no interval.";
  return text + fmt::format(", likely between {} and {}.", format_seconds(prediction.interval->low),
                            format_seconds(prediction.interval->high));
}

/// The measured run with the most ranks in the same series as run `place`, or null. Runs under MPI
/// are preferred to those in one process, which do not use a cluster's transport.
const Run* measured_run_beside(const Study& study, std::size_t place) {
  const Run* best = nullptr;
  for (const std::size_t other : study.series_of(place).runs) {
    const Run& run = study.runs[other];
    if (!run.measured) continue;
    if (best == nullptr || best->ledger.workers > 0 || run.ledger.workers == 0) best = &run;
  }
  return best;
}

std::string measured_sentence(const Run& run, std::size_t machine, bool was_just_given) {
  const Prediction& prediction = run.on_machines[machine].prediction;
  std::string text = fmt::format("The real run on {}{} took {}", counted(prediction.p, "rank"),
                                 run.ledger.is_in_one_process() ? " in one process" : "",
                                 format_seconds(prediction.measured_seconds));
  if (prediction.error())
    return text + fmt::format("; its prediction is off by {}.", format_error(prediction.error()));
  if (was_just_given) return text + "; the prediction draws on that run's own compute times.";
  return text + fmt::format("; its prediction, {}, draws on that run's own compute times.",
                            format_seconds(prediction.predicted_seconds));
}

std::string time_paragraph(const Study& study, std::size_t place, std::size_t machine) {
  const Run& run = study.runs[place];
  const Prediction& prediction = run.on_machines[machine].prediction;
  std::string text = run.ledger.is_partial ? "The run did not finish: all this is of the part that "
                                             "was recorded. "
                                           : "";
  if (study.uses_measured_times(run)) {
    return text + fmt::format("The run took {} on {}. With --machine there is a prediction too.",
                              format_seconds(prediction.measured_seconds),
                              counted(prediction.p, "rank"));
  }
  text += predicted_sentence(study, prediction);
  if (run.measured) return text + " " + measured_sentence(run, machine, true);
  const Run* measured = study.are_machines_assumed ? nullptr : measured_run_beside(study, place);
  return measured != nullptr ? text + " " + measured_sentence(*measured, machine, false) : text;
}

/// Names the region with the most compute or the most imbalance, if the program has regions.
std::string region_sentence(const Ledger& ledger, Bound bound) {
  const std::vector<RegionRow> regions = regions_of(ledger);
  const auto seconds = [&](const RegionRow& region) {
    return bound == Bound::work ? region.compute.mean
                                : region.compute.largest - region.compute.mean;
  };
  const auto found = std::ranges::max_element(regions, {}, seconds);
  if (found == regions.end() || seconds(*found) <= 0) return "";
  return bound == Bound::work
             ? fmt::format(" Of the regions, \"{}\" computes longest.", shortened(found->name))
             : fmt::format(" Of the regions, \"{}\" is the most uneven, and slowest on rank {}.",
                           shortened(found->name), found->slowest_rank);
}

std::string bound_paragraph(const Run& run, const Diagnosis& diagnosis, std::size_t culprit) {
  const Bound bound = diagnosis.whole.bound();
  const Cause& cause = cause_in(run, diagnosis);
  const double whole = diagnosis.whole.seconds();
  const double seconds =
      bound == Bound::work ? diagnosis.whole.work_seconds : diagnosis.whole.seconds_of(bound);
  std::string text = fmt::format("It is bound by {}, which takes {} of the time", cause.name,
                                 percent(seconds / whole));
  if (bound == Bound::imbalance && diagnosis.busiest_rank)
    text += fmt::format("; rank {} computes longest", *diagnosis.busiest_rank);
  if (bound == Bound::host && diagnosis.latest_host_rank)
    text += fmt::format("; the host's code on rank {} is the latest", *diagnosis.latest_host_rank);

  const ProfileRow& row = run.on_machines[0].prediction.rows[culprit].steps;
  text +=
      fmt::format(". The largest part of that is in the superstep \"{}\"", shortened(name_of(row)));
  if (!row.source.empty() && !row.label.ends_with(row.source))
    text += ", which ends at " + shortened(row.source);
  const double gain = diagnosis.gain_seconds();
  text += fmt::format(". {}, the run would gain at most {}, or {}. {}", cause.gone,
                      format_seconds(gain), percent(gain / whole), cause.advice);
  if (const double hidden = diagnosis.whole.hidden_seconds; bound == Bound::work && hidden > 0)
    text +=
        fmt::format(" But compute already hides {} of exchanges, which faster code would expose.",
                    format_seconds(hidden));
  if (bound == Bound::work || bound == Bound::imbalance) text += region_sentence(run.ledger, bound);
  if (run.measured && run.measured->diagnosis.whole.bound() != bound)
    text += fmt::format(" The real run, though, was bound by {}.",
                        cause_in(run, run.measured->diagnosis).name);
  return text;
}

/// Empty unless overlap would save a noticeable part of the time.
std::string overlap_paragraph(const Prediction& prediction) {
  constexpr double least_share = 0.03;
  const double gain = std::min(prediction.overlap_gain_seconds,
                               prediction.communication_seconds + prediction.latency_seconds);
  if (gain <= least_share * prediction.predicted_seconds) return "";
  const ProfileRow& row =
      std::ranges::max_element(prediction.rows, {}, [](const PredictionRow& each) {
        return each.cost.overlap_gain_seconds;
      })->steps;
  const char* call = row.collective.empty()           ? "start_sync"
                     : row.collective == "all_reduce" ? "start_all_reduce"
                                                      : "Halo::start";
  return fmt::format(
      "Overlapping its exchanges with the compute that follows them could save about {}, or {}, "
      "if none of that compute needed their data. The largest part of that is in \"{}\", where "
      "{} would help.",
      format_seconds(gain), percent(gain / prediction.predicted_seconds), shortened(name_of(row)),
      call);
}

/// The prediction of run `place`; but if that stays inside a node, where overlap hides nothing, the
/// next of its series that does not.
const Prediction& first_across_nodes(const Study& study, std::size_t place, std::size_t machine) {
  const Prediction& own = study.runs[place].on_machines[machine].prediction;
  if (own.p > own.ranks_per_node) return own;
  for (const std::size_t other : study.series_of(place).runs) {
    const Prediction& prediction = study.runs[other].on_machines[machine].prediction;
    if (prediction.p > prediction.ranks_per_node && prediction.known_seconds()) return prediction;
  }
  return own;
}

/// For an MPI program, whose author knows its exchanges by their calls.
std::string exchanges_paragraph(const Prediction& prediction) {
  constexpr std::size_t most_named = 3;
  const auto seconds_of = [](const PredictionRow* row) {
    return row->cost.communication_seconds + row->cost.latency_seconds;
  };
  std::vector<const PredictionRow*> rows;
  for (const PredictionRow& row : prediction.rows) {
    if (seconds_of(&row) > 0 && !row.steps.label.starts_with("MPI_Finalize")) rows.push_back(&row);
  }
  if (rows.empty()) return "";
  std::ranges::stable_sort(rows, std::greater{}, seconds_of);
  rows.resize(std::min(rows.size(), most_named));
  while (seconds_of(rows.back()) < seconds_of(rows[0]) / 20) rows.pop_back();
  std::string text = fmt::format("On {}, its costliest exchanges:", counted(prediction.p, "rank"));
  bool does_overlap_help = false;
  for (const PredictionRow* row : rows) {
    const double gain = std::min(row->cost.overlap_gain_seconds, seconds_of(row));
    text += fmt::format(" \"{}\" takes {}, or {}{}.", shortened(name_with_source(row->steps)),
                        format_seconds(seconds_of(row)),
                        percent(seconds_of(row) / prediction.predicted_seconds),
                        gain > 0 ? "; overlap would save up to " + format_seconds(gain) : "");
    does_overlap_help |= gain > 0;
  }
  if (!does_overlap_help) return text + " Overlapping them with compute would save nothing.";
  return text +
         " Overlap means MPI_Irecv and MPI_Isend, or MPI_Iallreduce, then compute that needs none "
         "of the data, with an MPI_Test now and then, and only then the wait. It hides only what "
         "crosses nodes.";
}

std::string scaling_paragraph(const Study& study, std::size_t place, std::size_t machine) {
  const Series& series = study.series_of(place);
  const std::vector<ScalingRow>& rows = series.scalings[machine].rows;
  const std::string goal = percent(Scaling::least_efficiency);
  const int least = rows.front().prediction.p;
  if (least == rows.back().prediction.p) {
    const auto& efficiencies = study.breakdown(study.runs[place], machine).diagnosis.efficiencies;
    return (efficiencies
                ? fmt::format("Its parallel efficiency is {}. ", percent(efficiencies->parallel()))
                : "") +
           fmt::format(
               "To learn how many ranks keep {}, give ledgers at several rank counts, from "
               "bsp rehearse, or a model.",
               goal);
  }
  const auto efficient = series.largest_efficient(machine);
  if (!efficient)
    return fmt::format("No rank count here both fits in memory and keeps {} efficiency.", goal);
  const ScalingRow& best = rows[*efficient];
  std::string text = fmt::format(
      "The largest rank count here that keeps {} {}efficiency on {}, counted from {}, is {} ({} on "
      "{}).",
      goal, series.is_weak_scaling ? "weak-scaling " : "", machine_name(study.machines[machine]),
      counted(least, "rank"), best.prediction.p, format_seconds(best.prediction.predicted_seconds),
      counted(best.nodes, "node"));
  const auto next = std::ranges::upper_bound(
      rows, best.prediction.p, {}, [](const ScalingRow& row) { return row.prediction.p; });
  if (next == rows.end()) return text + " More ranks were not tried.";
  return text +
         fmt::format(" On {} it is {} efficient.", next->prediction.p, percent(next->efficiency));
}

}  // namespace

std::string headline(const Study& study, const Run& run, std::size_t machine) {
  if (!run.on_machines[machine].prediction.known_seconds()) return "The time is unknown";
  const Diagnosis& diagnosis = study.breakdown(run, machine).diagnosis;
  if (!diagnosis.culprit()) return "No time to account for";
  return std::string("Bound by ") + cause_in(run, diagnosis).name;
}

std::vector<std::string> answer(const Study& study, std::size_t run, std::size_t machine) {
  const Prediction& prediction = study.runs[run].on_machines[machine].prediction;
  if (!prediction.known_seconds()) {
    const auto [low, high] = prediction.figures().seconds.interval;
    return {fmt::format("On {} the laws that fit the runs give anything from {} to {}.",
                        counted(prediction.p, "rank"), format_seconds(low), format_seconds(high))};
  }
  std::vector<std::string> paragraphs{time_paragraph(study, run, machine)};
  const Diagnosis& diagnosis = study.breakdown(study.runs[run], machine).diagnosis;
  if (const auto culprit = diagnosis.culprit())
    paragraphs.push_back(bound_paragraph(study.runs[run], diagnosis, *culprit));
  if (std::string overlap = prediction.is_from_mpi_calls
                                ? exchanges_paragraph(first_across_nodes(study, run, machine))
                                : overlap_paragraph(prediction);
      !overlap.empty() && !study.uses_measured_times(study.runs[run]))
    paragraphs.push_back(std::move(overlap));
  if (const auto& gpu = prediction.gpu) paragraphs.push_back(gpu_paragraph(*gpu));
  // For a model's runs the allocation answers the rest.
  if (study.runs[run].origin == Origin::fitted) return paragraphs;
  std::ranges::move(card_paragraphs(prediction), std::back_inserter(paragraphs));
  paragraphs.push_back(scaling_paragraph(study, run, machine));
  return paragraphs;
}

std::string title_of(const Ledger& ledger) {
  constexpr int most_parameters = 8;
  std::string text = (ledger.program.empty() ? "" : shortened(ledger.program) + " on ") +
                     counted(ledger.p, "rank");
  int count = 0;
  for (const auto& [name, value] : ledger.parameters) {
    if (++count > most_parameters) return text + ", ...";
    text += fmt::format(", {} = {}", shortened(name), value);
  }
  return text;
}

}  // namespace bsp::report
