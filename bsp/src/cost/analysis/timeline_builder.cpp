#include "cost/analysis/timeline_builder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bsp::detail {
namespace {

constexpr std::size_t most_slices = 256;
// Limits on the spans made up for a ledger that has no timeline records.
constexpr int most_lanes = 64;
constexpr std::uint64_t most_steps = 256;
constexpr std::uint64_t most_repeats = 16;

}  // namespace

TimelineBuilder::TimelineBuilder(int p, std::span<const TimelineSpan> recorded)
    : p_(p), recorded_(recorded) {}

void TimelineBuilder::add_measured(const Superstep& step, std::size_t row, const Breakdown& time) {
  const Timing timing = step.timing.value_or(Timing{});
  if (timing.between_blocks.largest > 0 && !step.is_among_neighbours)
    leave_gaps_for_late_hosts(step);
  for (const TimelineSpan& span : recorded_in(step)) {
    enter(step.step);
    double& clock = clock_of(span.rank);
    const double wait = std::max(0.0, span.barrier_seconds - timing.l);
    const double receive = span.barrier_seconds - wait + span.receive_seconds;
    timeline_.spans.push_back({span.rank, step.step, row, clock, span.compute_seconds,
                               span.send_seconds, wait, receive, span.overlap_seconds});
    clock += span.compute_seconds + span.send_seconds + wait + receive;
  }
  // What the verdict leaves out, as lost to other programs, was still spent waiting.
  Breakdown elapsed = time;
  elapsed.imbalance_seconds += std::max(0.0, timing.seconds - time.seconds());
  advance(step, elapsed);
}

void TimelineBuilder::leave_gaps_for_late_hosts(const Superstep& step) {
  const auto until_met = [](const TimelineSpan& span) {
    return span.compute_seconds + span.send_seconds + span.barrier_seconds;
  };
  double met = 0;
  for (const TimelineSpan& span : recorded_in(step)) {
    enter(step.step);
    met = std::max(met, clock_of(span.rank) + until_met(span));
  }
  for (const TimelineSpan& span : recorded_in(step))
    clock_of(span.rank) = std::max(clock_of(span.rank), met - until_met(span));
}

void TimelineBuilder::add_predicted(const Superstep& step, std::size_t row, const Price& price) {
  const std::uint64_t repeats =
      recorded_.empty() ? std::min({step.count, most_repeats, most_steps - steps_laid_out_})
                        : std::min<std::uint64_t>(1, recorded_in(step).size());
  if (repeats > 0) {
    const std::vector<RankCompute> compute_times = compute_times_of(step, price);
    if (!price.waits_by_rank.empty()) lay_out_among_neighbours(step, row, compute_times, price);
    for (std::uint64_t i = 0; i < repeats && price.waits_by_rank.empty(); ++i)
      lay_out(step.step + i, row, compute_times, price);
  }
  const std::vector<double>& waits = price.waits_by_rank;
  const double wait_seconds =
      waits.empty() ? price.slowest.seconds - price.mean_seconds
                    : std::reduce(waits.begin(), waits.end()) / static_cast<double>(waits.size());
  advance(step,
          {price.mean_seconds, wait_seconds, price.communication_seconds, price.latency_seconds});
}

std::span<const TimelineSpan> TimelineBuilder::recorded_in(const Superstep& step) const {
  return std::ranges::equal_range(recorded_, step.step, {}, &TimelineSpan::step);
}

std::vector<TimelineBuilder::RankCompute> TimelineBuilder::compute_times_of(
    const Superstep& step, const Price& price) const {
  std::vector<RankCompute> compute_times;
  const double timed_mean = step.timing.value_or(Timing{}).compute.mean;
  for (const TimelineSpan& span : recorded_in(step)) {
    const double ratio = timed_mean > 0 ? span.compute_seconds / timed_mean : 1;
    compute_times.push_back(
        {span.rank, std::min(price.slowest.seconds, ratio * price.mean_seconds)});
  }
  if (!recorded_.empty()) return compute_times;

  const std::size_t members = step.group.empty() ? p_ : step.group.size();
  const int spacing = ((p_ - 1) / most_lanes) + 1;
  const double others = Spread{price.slowest.seconds, price.mean_seconds}.mean_of_others(
      static_cast<double>(members));
  for (std::size_t place = 0; place < members; place += step.group.empty() ? spacing : 1) {
    const int rank = step.rank_at(place);
    if (rank % spacing != 0) continue;
    const double unlisted = rank == step.slowest_rank ? price.slowest.seconds : others;
    compute_times.push_back(
        {rank, place < price.by_rank.size() ? price.by_rank[place].seconds : unlisted});
  }
  return compute_times;
}

void TimelineBuilder::lay_out(std::uint64_t number, std::size_t row,
                              const std::vector<RankCompute>& compute_times, const Price& price) {
  enter(number);
  ++steps_laid_out_;
  double earliest = HUGE_VAL;
  double met = 0;
  for (const auto [rank, compute] : compute_times) {
    earliest = std::min(earliest, clock_of(rank));
    met = std::max(met, clock_of(rank) + compute);
  }
  // The slowest rank may not be in the sample.
  met = std::max(met, earliest + price.slowest.seconds);
  const double transfer = price.communication_seconds + price.latency_seconds;
  for (const auto [rank, compute] : compute_times) {
    double& clock = clock_of(rank);
    timeline_.spans.push_back({rank, number, row, clock, compute, 0,
                               std::max(0.0, met - clock - compute), transfer,
                               std::min(compute, price.slowest.overlap_seconds)});
    clock = met + transfer;
  }
}

void TimelineBuilder::lay_out_among_neighbours(const Superstep& step, std::size_t row,
                                               const std::vector<RankCompute>& shown,
                                               const Price& price) {
  enter(step.step);
  ++steps_laid_out_;
  const double transfer = price.communication_seconds + price.latency_seconds;
  for (const RankCompute& lane : shown) {
    const std::size_t place = step.group.empty()
                                  ? lane.rank
                                  : std::ranges::find(step.group, lane.rank) - step.group.begin();
    if (place >= price.by_rank.size()) continue;
    const Price::Work& work = price.by_rank[place];
    double& clock = clock_of(lane.rank);
    timeline_.spans.push_back({lane.rank, step.step, row, clock, work.seconds, 0,
                               price.waits_by_rank[place], transfer, work.overlap_seconds});
    clock += work.seconds + price.waits_by_rank[place] + transfer;
  }
}

void TimelineBuilder::enter(std::uint64_t number) {
  if (number > next_number_) rank_clocks_.clear();
  next_number_ = number + 1;
}

double& TimelineBuilder::clock_of(int rank) {
  return rank_clocks_.try_emplace(rank, clock_seconds_).first->second;
}

void TimelineBuilder::advance(const Superstep& step, const Breakdown& time) {
  std::vector<Timeline::Slice>& slices = timeline_.slices;
  if (slices.size() == most_slices && slices.back().count >= steps_per_slice_) {
    for (std::size_t i = 0; i < most_slices / 2; ++i) {
      slices[i] = slices[2 * i];
      slices[i].count += slices[(2 * i) + 1].count;
      slices[i].time.add(slices[(2 * i) + 1].time);
    }
    slices.resize(most_slices / 2);
    steps_per_slice_ *= 2;
  }
  if (slices.empty() || slices.back().count >= steps_per_slice_)
    slices.push_back({step.step, 0, {}});
  const double weight = static_cast<double>(step.count) * step.rank_fraction(p_);
  slices.back().count += step.count;
  slices.back().time.add(time, weight);
  clock_seconds_ += weight * time.seconds();
}

}  // namespace bsp::detail
