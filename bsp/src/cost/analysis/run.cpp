#include <algorithm>

#include <bsp/cost/run.hpp>

#include "cost/analysis/rank_loads.hpp"
#include "cost/analysis/timeline_builder.hpp"
#include "cost/ledger_reader/ledger_source.hpp"
#include "cost/pricing/predictor.hpp"

namespace bsp {
namespace {

using namespace detail;

constexpr int most_cells_a_side = 64;

void add_traffic(TrafficMap& map, int p, const RankTotals& totals) {
  if (map.bytes.empty()) {
    map.ranks_per_cell = ((p - 1) / most_cells_a_side) + 1;
    map.side = ((p - 1) / map.ranks_per_cell) + 1;
    map.bytes.resize(map.side * map.side);
  }
  const int own_cell = totals.rank / map.ranks_per_cell;
  const auto row = std::span(map.bytes).subspan(own_cell * map.side, map.side);
  for (const Traffic& traffic : totals.traffic) {
    if (traffic.to != Traffic::each_other_rank) {
      for (int place = 0; place < traffic.target_count; ++place) {
        const Traffic single = traffic.to_one(place);
        row[single.to / map.ranks_per_cell] += single.bytes;
      }
      continue;
    }
    for (int cell = 0; cell < map.side; ++cell) {
      const int ranks = std::min(map.ranks_per_cell, p - (cell * map.ranks_per_cell));
      row[cell] += traffic.bytes * (ranks - (cell == own_cell ? 1 : 0));
    }
  }
}

Breakdown measured_breakdown(const Superstep& step, const Timing& timing, bool is_in_one_node) {
  // Up to this many words are piggybacked on the barrier, so their time counts as latency.
  constexpr double most_free_words = 8;
  double unexplained = timing.seconds;
  const auto take = [&](double seconds) {
    const double taken = std::clamp(seconds, 0.0, unexplained);
    unexplained -= taken;
    return taken;
  };
  const double work = take(timing.compute.mean);
  // A started exchange, and one among neighbours, has no barrier of its own: the time is that of
  // its data.
  const double l = step.overlap || step.is_among_neighbours ? 0 : take(timing.l);
  const double host = take(timing.between_blocks.largest - timing.between_blocks.mean);
  // Ranks that come from different groups also wait for each other's earlier supersteps. Elsewhere
  // a wait beyond the slowest rank's compute is a wait for data.
  // Among neighbours the wait for data cannot be told from that, so the compute has to bear it out.
  const double for_slowest = timing.compute.largest - work;
  const double for_any = timing.wait.mean - host - timing.preempted.largest;
  const double imbalance = take(step.is_among_neighbours ? std::min(for_slowest, for_any)
                                : step.compute_seconds_by_rank.empty() ? for_slowest
                                                                       : for_any);
  // All ranks wait for one that has lost its core, which is no fault of the program.
  take(timing.preempted.largest);
  // A barrier lets its ranks go within a few times its own length, and inside a node no data
  // travels meanwhile. A longer wait is also for a rank that has lost its core.
  constexpr double most_barriers_of_skew = 10;
  const bool is_free = step.h <= most_free_words;
  if (l > 0 && (is_free || is_in_one_node))
    unexplained = std::min(unexplained, timing.transfer.largest + (most_barriers_of_skew * l));
  if (is_free) return {work, imbalance, 0, l + unexplained, host};
  return {work, imbalance, unexplained, l, host};
}

Diagnosis diagnose(const Prediction& prediction) {
  Diagnosis diagnosis;
  for (const auto& [steps, cost] : prediction.rows) {
    diagnosis.rows.push_back({std::max(0.0, cost.compute_seconds - cost.imbalance_seconds),
                              cost.imbalance_seconds, cost.communication_seconds,
                              cost.latency_seconds, 0, cost.hidden_seconds});
    diagnosis.whole.add(diagnosis.rows.back());
  }
  return diagnosis;
}

/// The timed compute includes the runtime's own bookkeeping. In a very short superstep that
/// dominates, and it is a fixed cost per superstep, like l.
void count_bookkeeping_as_latency(Diagnosis& diagnosis, const Profile& profile) {
  constexpr double shortest_real_compute_seconds = 1e-6;
  diagnosis.whole = {};
  for (std::size_t i = 0; i < diagnosis.rows.size(); ++i) {
    const StepSums& sums = profile.rows()[i].sums;
    Breakdown& row = diagnosis.rows[i];
    if (sums.timing && sums.timing->compute.mean < shortest_real_compute_seconds * sums.shares)
      row = {0, 0, row.communication_seconds, row.latency_seconds + row.compute_seconds(),
             row.host_seconds};
    diagnosis.whole.add(row);
  }
}

std::vector<TimelineSpan> in_order_of_step(std::vector<TimelineSpan> spans) {
  std::ranges::sort(spans, {},
                    [](const TimelineSpan& span) { return std::pair(span.step, span.rank); });
  return spans;
}

/// Builds a Run in one pass over a ledger's supersteps: the measured times, and a prediction for
/// each machine.
class RunBuilder {
 public:
  RunBuilder(const Ledger& records, std::span<const Machine> machines,
             const PredictOptions& options, std::span<const Localities> localities,
             bool has_gpu_work)
      : records_(records),
        sample_(in_order_of_step(records.timeline)),
        declared_(records, WorkSource::declared),
        timed_(records, WorkSource::timed),
        measured_timeline_(records.p, sample_),
        is_measured_(!records.is_rehearsal()) {
    predictors_.reserve(machines.size());
    for (std::size_t i = 0; i < machines.size(); ++i)
      predictors_.emplace_back(records, machines[i], options, localities[i], has_gpu_work);
    timelines_.assign(machines.size(), measured_timeline_);
  }

  [[nodiscard]] double clock_seconds() const {
    return (is_measured_ || timelines_.empty() ? measured_timeline_ : timelines_[0])
        .clock_seconds();
  }

  void add(const Superstep& step) {
    const std::size_t row = profile_.add(step, records_.p);
    declared_.add(step);
    timed_.add(step);
    for (std::size_t i = 0; i < predictors_.size(); ++i)
      timelines_[i].add_predicted(step, row, predictors_[i].add(step, row));

    is_measured_ = is_measured_ && step.timing;
    if (!is_measured_ || !step.timing) return;
    const Breakdown time =
        measured_breakdown(step, *step.timing, records_.nodes == 1 && !records_.is_from_mpi_calls);
    const double weight = static_cast<double>(step.count) * step.rank_fraction(records_.p);
    measured_.rows.resize(profile_.rows().size());
    measured_.rows[row].add(time, weight);
    measured_.whole.add(time, weight);
    measured_timeline_.add_measured(step, row, time);
  }

  void finish(Run& run) && {
    for (std::size_t i = 0; i < predictors_.size(); ++i) {
      RunPrediction& on_machine = run.on_machines.emplace_back();
      const Prediction& prediction = on_machine.prediction =
          predictors_[i].finish(records_, profile_);
      on_machine.diagnosis = diagnose(prediction);
      (prediction.judges_whole_time() ? declared_ : timed_).complete(on_machine.diagnosis);
      if (!prediction.judges_whole_time() && prediction.gpu_seconds == 0)
        count_bookkeeping_as_latency(on_machine.diagnosis, profile_);
      on_machine.timeline = std::move(timelines_[i]).finish();
    }
    if (records_.is_rehearsal()) run.origin = Origin::rehearsed;
    if (is_measured_ && profile_.total().timing) {
      run.origin = Origin::measured;
      timed_.complete(measured_);
      count_bookkeeping_as_latency(measured_, profile_);
      run.measured = {std::move(measured_), std::move(measured_timeline_).finish()};
    }
    run.profile = std::move(profile_);
  }

 private:
  const Ledger& records_;
  std::vector<TimelineSpan> sample_;
  Profile profile_;
  RankLoads declared_;
  RankLoads timed_;
  Diagnosis measured_;
  TimelineBuilder measured_timeline_;
  bool is_measured_;
  std::vector<Predictor> predictors_;
  std::vector<TimelineBuilder> timelines_;
};

}  // namespace

Run Run::of(const std::string& ledger_path, std::span<const Machine> machines,
            const PredictOptions& options, std::optional<StepVisit> visit) {
  Run run;
  run.path = ledger_path;
  std::vector<Localities> localities;
  const auto place_ranks = [&](bool has_gpu_work) {
    localities.clear();
    for (const Machine& machine : machines)
      localities.push_back(localities_for(machine, options, has_gpu_work));
  };
  const auto locate = [&](const RankTotals& totals) {
    for (Localities& each : localities) each.add(totals);
  };
  place_ranks(false);
  LedgerSource source(ledger_path, [&](const Ledger& so_far, const RankTotals& totals) {
    add_traffic(run.traffic, so_far.p, totals);
    locate(totals);
  });
  if (source.has_gpu_work()) {
    place_ranks(true);
    source.for_each_totals(locate);
  }

  RunBuilder builder(source.records(), machines, options, localities, source.has_gpu_work());
  source.for_each_superstep([&](const Superstep& step) {
    const double start = builder.clock_seconds();
    builder.add(step);
    if (visit) (*visit)(step, start, std::max(0.0, builder.clock_seconds() - start));
  });
  std::move(builder).finish(run);
  run.ledger = source.records();
  run.ledger.totals = std::vector<RankTotals>();
  run.ledger.timeline = std::vector<TimelineSpan>();
  return run;
}

Run Run::of(const Model& model, int p, const Variables& parameters,
            std::span<const Machine> machines, const PredictOptions& options) {
  Run run;
  run.origin = Origin::fitted;
  run.ledger.p = p;
  run.ledger.program = model.program;
  run.ledger.parameters = parameters;
  run.ledger.parameters.insert(model.constants.begin(), model.constants.end());
  run.ledger.parameters.erase("p");
  for (const Machine& machine : machines) {
    RunPrediction& on_machine = run.on_machines.emplace_back();
    on_machine.prediction = predict(model, machine, p, parameters, options);
    on_machine.diagnosis = diagnose(on_machine.prediction);
  }
  return run;
}

}  // namespace bsp
