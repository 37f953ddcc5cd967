#include "report/page_data.hpp"

#include <set>

#include <fmt/format.h>

#include <bsp/core/version.hpp>

#include "report/allocation.hpp"
#include "report/answer.hpp"
#include "report/json_parts.hpp"
#include "report/law_plots.hpp"
#include "report/wording.hpp"

namespace bsp::report {
namespace {

/// Limits on the data for one run: table rows, timeline spans, and whether it has a timeline and a
/// heat map at all.
struct Detail {
  std::size_t rows;
  std::size_t spans;
  bool has_pictures;
};

/// Rounds to `digits` significant digits, to keep the JSON short.
double rounded(double value, int digits = 4) {
  if (!(value > 1e-20 && value < 1e20)) return value;
  const double exponent = digits - 1 - std::floor(std::log10(value));
  const double scale = std::pow(10.0, std::abs(exponent));
  return exponent >= 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
}

std::vector<const TimeBreakdown*> accounts_of(const Run& run) {
  std::vector<const TimeBreakdown*> accounts;
  accounts.reserve(run.on_machines.size() + 1);
  for (const RunPrediction& on_machine : run.on_machines) accounts.push_back(&on_machine);
  if (run.measured) accounts.push_back(&*run.measured);
  return accounts;
}

void add_to(Cost& sum, const Cost& cost) {
  sum.supersteps += cost.supersteps;
  for (const auto part :
       {&Cost::w, &Cost::h, &Cost::compute_seconds, &Cost::communication_seconds,
        &Cost::latency_seconds, &Cost::predicted_seconds, &Cost::imbalance_seconds,
        &Cost::gpu_seconds, &Cost::classic_gpu_seconds, &Cost::classic_hidden_seconds})
    sum.*part += cost.*part;
  for (const auto part :
       {&Cost::classic_seconds, &Cost::measured_seconds, &Cost::measured_communication_seconds}) {
    if (const auto& seconds = cost.*part) sum.*part = (sum.*part).value_or(0) + *seconds;
  }
}

class RunWriter {
 public:
  RunWriter(const Study& study, std::size_t place, Detail detail)
      : study_(study), place_(place), run_(study.runs[place]), detail_(detail) {
    choose_rows();
  }

  [[nodiscard]] OrderedJson json() {
    constexpr std::array origins{"typed", "measured", "rehearsed", "fitted"};
    const Ledger& ledger = run_.ledger;
    OrderedJson object{{"title", title_of(ledger)},
                       {"p", ledger.p},
                       {"origin", origins[static_cast<std::size_t>(run_.origin)]},
                       {"partial", ledger.is_partial},
                       {"error", shortened(ledger.error)},
                       {"series", &study_.series_of(place_) - study_.series.data()},
                       {"uses_measured_times", study_.uses_measured_times(run_)},
                       {"rows", row_names()}};
    if (run_.measured) object["measured"] = breakdown_json(*run_.measured, true);
    for (std::size_t machine = 0; machine < run_.on_machines.size(); ++machine)
      object["on_machines"].push_back(run_prediction_json(machine));
    if (detail_.has_pictures && !run_.traffic.bytes.empty()) object["traffic"] = traffic_json();
    if (!detail_.has_pictures)
      aggregated_.insert(
          "To keep the page small, this run has no timeline and no heat map; report on its ledger "
          "alone for those.");
    object["aggregated"] = aggregated_;
    return object;
  }

 private:
  void choose_rows() {
    std::vector<double> weights(run_.on_machines[0].prediction.rows.size());
    for (const TimeBreakdown* breakdown : accounts_of(run_)) {
      const Diagnosis& diagnosis = breakdown->diagnosis;
      const auto culprit = diagnosis.culprit();
      if (!culprit) continue;
      for (std::size_t row = 0; row < weights.size(); ++row)
        weights[row] =
            std::max(weights[row], diagnosis.rows[row].seconds() / diagnosis.whole.seconds());
      weights[*culprit] = 2;
    }
    kept_ = heaviest(weights.size(), detail_.rows, [&](std::size_t row) { return weights[row]; });
    left_out_ = weights.size() - kept_.size();
    if (left_out_ > 0)
      aggregated_.insert(
          fmt::format("The table has the {} longest rows, and sums the other {} in one.",
                      kept_.size(), left_out_));
    if (run_.profile.rows().size() > Profile::most_labels)
      aggregated_.insert(fmt::format("Labels after the first {} are summed by source line, as {}.",
                                     Profile::most_labels, Profile::other_label));
  }

  /// The index of `row` in the page's table. All rows that are left out map to one extra row at the
  /// end.
  [[nodiscard]] std::size_t shown_row(std::size_t row) const {
    const auto found = std::ranges::lower_bound(kept_, row);
    return found != kept_.end() && *found == row ? found - kept_.begin() : kept_.size();
  }

  [[nodiscard]] OrderedJson row_names() const {
    OrderedJson names = OrderedJson::array();
    for (const std::size_t place : kept_) {
      const ProfileRow& row = run_.on_machines[0].prediction.rows[place].steps;
      names.push_back({{"phase", shortened(row.phase)},
                       {"label", shortened(name_of("", row.label))},
                       {"source", shortened(row.source)}});
    }
    if (left_out_ > 0)
      names.push_back({{"phase", ""},
                       {"label", "(" + counted(left_out_, "shorter row") + ")"},
                       {"source", ""}});
    return names;
  }

  [[nodiscard]] OrderedJson run_prediction_json(std::size_t machine) {
    const RunPrediction& on_machine = run_.on_machines[machine];
    const Prediction& prediction = on_machine.prediction;
    OrderedJson object =
        breakdown_json(on_machine, !run_.measured || run_.measured->timeline.spans.empty());
    object["headline"] = headline(study_, run_, machine);
    if (!prediction.known_seconds()) object["breakdown"] = OrderedJson::object();
    object["answer"] = answer(study_, place_, machine);
    object["prediction"] = json_of(prediction);
    object["judges_whole_time"] = prediction.judges_whole_time();
    object["has_groups"] = prediction.has_groups;

    std::vector<Cost> costs(kept_.size() + (left_out_ > 0 ? 1 : 0));
    for (std::size_t row = 0; row < prediction.rows.size(); ++row) {
      Cost& sum = costs[shown_row(row)];
      add_to(sum, prediction.rows[row].cost);
      if (shown_row(row) < kept_.size()) sum.estimates = prediction.rows[row].cost.estimates;
    }
    OrderedJson& rows = object["rows"] = OrderedJson::array();
    for (const Cost& cost : costs)
      add_cost(rows.emplace_back(OrderedJson::object()), cost, prediction);
    return object;
  }

  [[nodiscard]] OrderedJson breakdown_json(const TimeBreakdown& breakdown, bool has_timeline) {
    OrderedJson object = json_of(breakdown.diagnosis);
    if (const auto culprit = breakdown.diagnosis.culprit()) object["culprit"] = shown_row(*culprit);
    if (has_timeline && detail_.has_pictures && !breakdown.timeline.spans.empty())
      object["timeline"] = timeline_json(breakdown.timeline);
    return object;
  }

  [[nodiscard]] OrderedJson timeline_json(const Timeline& timeline) {
    OrderedJson slices = OrderedJson::array();
    for (const auto& [first_step, count, time] : timeline.slices) {
      slices.push_back({first_step, count, rounded(time.work_seconds, 7),
                        rounded(time.imbalance_seconds + time.host_seconds, 7),
                        rounded(time.communication_seconds + time.latency_seconds, 7)});
    }
    OrderedJson spans = OrderedJson::array();
    std::set<int> ranks;
    std::set<std::uint64_t> steps;
    for (const Timeline::Span& span : timeline.spans) {
      if (spans.size() >= detail_.spans && !steps.contains(span.step)) break;
      ranks.insert(span.rank);
      steps.insert(span.step);
      spans.push_back({span.rank, span.step, shown_row(span.row), rounded(span.start_seconds, 11),
                       rounded(span.compute_seconds), rounded(span.send_seconds),
                       rounded(span.wait_seconds), rounded(span.receive_seconds)});
      if (span.overlap_seconds > 0) spans.back().push_back(rounded(span.overlap_seconds));
    }
    const std::uint64_t count = run_.profile.total().count;
    if (steps.size() < count || std::cmp_less(ranks.size(), run_.ledger.p)) {
      aggregated_.insert(
          fmt::format("The timeline has {} of {} in {} of {}. Its top lane has the whole run, as "
                      "the ranks' mean in {}.",
                      ranks.size(), counted(run_.ledger.p, "rank"), steps.size(),
                      counted(count, "superstep"), counted(slices.size(), "slice")));
    }
    return {{"slices", std::move(slices)}, {"spans", std::move(spans)}};
  }

  [[nodiscard]] OrderedJson traffic_json() {
    const TrafficMap& map = run_.traffic;
    if (map.ranks_per_cell > 1)
      aggregated_.insert(fmt::format("A cell of the heat map sums {0} senders and {0} receivers.",
                                     map.ranks_per_cell));
    OrderedJson cells = OrderedJson::array();
    for (const double bytes : map.bytes) cells.push_back(detail::json_count(bytes));
    return {
        {"ranks_per_cell", map.ranks_per_cell}, {"side", map.side}, {"bytes", std::move(cells)}};
  }

  const Study& study_;
  std::size_t place_;
  const Run& run_;
  Detail detail_;
  std::vector<std::size_t> kept_;
  std::size_t left_out_ = 0;
  std::set<std::string> aggregated_;
};

OrderedJson series_json(const Series& series) {
  OrderedJson object{{"weak", series.is_weak_scaling}, {"runs", series.runs}};
  for (const Scaling& scaling : series.scalings) {
    OrderedJson& rows = object["scalings"].emplace_back();
    for (const ScalingRow& row : scaling.rows) rows.push_back(json_of(row));
  }
  return object;
}

OrderedJson allocation_json(const Scaling& scaling) {
  OrderedJson object = json_of(scaling);
  object["headline"] = allocation_headline(scaling);
  object["paragraphs"] = allocation_paragraphs(scaling);
  return object;
}

std::string data_in(const Study& study, Detail detail) {
  OrderedJson object{{"version", version()},
                     {"focus", study.focus},
                     {"least_efficiency", Scaling::least_efficiency},
                     {"warnings", study.warnings}};
  for (const Machine& machine : study.machines) {
    OrderedJson& entry = object["machines"].emplace_back(OrderedJson::parse(machine.to_json()));
    entry["name"] = machine.name.empty() ? "the given machine" : shortened(machine.name);
  }
  for (const Scaling& scaling : study.allocations)
    object["allocations"].push_back(allocation_json(scaling));
  if (study.model) object["laws"] = law_plots(study, *study.model);
  for (const Series& series : study.series) object["series"].push_back(series_json(series));
  for (std::size_t place = 0; place < study.runs.size(); ++place) {
    Detail own = detail;
    own.has_pictures |= place == study.focus || study.runs[place].origin == Origin::fitted;
    object["runs"].push_back(RunWriter(study, place, own).json());
  }
  // Escape '<', so that no user's text can end the script element or open a comment in it.
  std::string text;
  for (const char byte : detail::json_text(object)) {
    if (byte == '<') {
      text += "\\u003c";
    } else {
      text += byte;
    }
  }
  return text;
}

}  // namespace

std::string page_data(const Study& study, std::size_t most_bytes) {
  constexpr std::size_t bytes_of_a_span = 64;
  constexpr std::size_t fewest_rows = 4;
  const auto ledger_count = std::ranges::count_if(
      study.runs, [](const Run& run) { return run.origin != Origin::fitted; });
  const std::size_t timelines = std::max<std::size_t>(1, ledger_count * study.machines.size());
  Detail detail{256, std::max<std::size_t>(2048, most_bytes / bytes_of_a_span / timelines), true};
  while (true) {
    std::string text = data_in(study, detail);
    if (text.size() <= most_bytes || detail.rows <= fewest_rows) return text;
    detail = {detail.rows / 2, std::max<std::size_t>(512, detail.spans / 2), detail.rows > 32};
  }
}

}  // namespace bsp::report
