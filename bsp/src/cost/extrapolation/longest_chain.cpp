#include "cost/extrapolation/longest_chain.hpp"

#include <algorithm>
#include <cmath>

#include "cost/pricing/clocks.hpp"

namespace bsp::detail {
namespace {

std::uint64_t whole_count(double count) {
  return static_cast<std::uint64_t>(std::clamp(std::round(count), 0.0, 0x1p62));
}

ChainShare share_on(const PricedPart& part, std::size_t chain) {
  return chain < part.shares.size() ? part.shares[chain] : ChainShare{};
}

void add_times(Cost& sum, const Cost& times, const ChainShare& share) {
  add_seconds(sum, share.compute * times.compute_seconds, share.h * times.communication_seconds,
              share.supersteps * times.latency_seconds);
}

CostEstimates figures_on(const PricedPart& part, std::size_t chain) {
  const ChainShare share = share_on(part, chain);
  const auto seconds = [&](const Cost& times) {
    Cost cost;
    add_times(cost, times, share);
    return cost.predicted_seconds;
  };
  const auto [low, high] =
      std::minmax({seconds(part.likely), seconds(part.low), seconds(part.high)});
  return {part.supersteps * share.supersteps,
          part.w * share.w,
          part.h * share.h,
          {seconds(part.likely), {low, high}}};
}

double classic_seconds(const Machine& machine, double supersteps, double w, double h) {
  return (w / machine.r) + (machine.g * h) + (machine.l * supersteps);
}

void set_figures(Cost& cost, const CostEstimates& figures, bool is_refined,
                 const Machine& machine) {
  cost.supersteps = whole_count(figures.supersteps.value);
  cost.w = figures.w.value;
  cost.h = figures.h.value;
  cost.estimates = figures;
  cost.estimates->seconds.value = cost.predicted_seconds;
  if (is_refined)
    cost.classic_seconds = classic_seconds(machine, figures.supersteps.value, cost.w, cost.h);
}

/// The totals of each chain.
using ChainTotals = std::vector<CostEstimates>;

template <class Seconds>
std::size_t longest(const ChainTotals& totals, Seconds seconds) {
  return std::ranges::max_element(totals, {}, seconds) - totals.begin();
}

/// Widens the intervals of `whole` for the chains that the laws allow to be longer.
void allow_for_other_chains(CostEstimates& whole, const ChainTotals& totals,
                            const Machine& machine) {
  Interval& seconds = whole.seconds.interval;
  for (const CostEstimates& chain : totals)
    seconds = {std::max(seconds.low, chain.seconds.interval.low),
               std::max(seconds.high, chain.seconds.interval.high)};

  for (const auto& [of_work, of_rest] :
       {std::pair(&Interval::low, &Interval::high), {&Interval::high, &Interval::low}}) {
    const CostEstimates& rival = totals.at(longest(totals, [&](const CostEstimates& chain) {
      return classic_seconds(machine, chain.supersteps.interval.*of_rest, chain.w.interval.*of_work,
                             chain.h.interval.*of_rest);
    }));
    for (const auto count : {&CostEstimates::supersteps, &CostEstimates::w, &CostEstimates::h}) {
      Interval& interval = (whole.*count).interval;
      interval = {std::min(interval.low, (rival.*count).interval.low),
                  std::max(interval.high, (rival.*count).interval.high)};
    }
  }
}

}  // namespace

void sum_longest_chain(std::span<const PricedPart> parts, bool is_refined, Prediction& prediction) {
  const Machine& machine = prediction.machine;
  std::size_t chain_count = 1;
  for (const PricedPart& part : parts) chain_count = std::max(chain_count, part.shares.size());
  ChainTotals totals(chain_count);
  for (const PricedPart& part : parts) {
    for (std::size_t chain = 0; chain < totals.size(); ++chain) {
      const CostEstimates figures = figures_on(part, chain);
      for (const auto figure : {&CostEstimates::supersteps, &CostEstimates::w, &CostEstimates::h,
                                &CostEstimates::seconds})
        totals.at(chain).*figure += figures.*figure;
      prediction.has_groups |= share_on(part, chain).supersteps != 1;
    }
  }
  const std::size_t timed =
      longest(totals, [](const CostEstimates& chain) { return chain.seconds.value; });
  const std::size_t counted = longest(totals, [&](const CostEstimates& chain) {
    return classic_seconds(machine, chain.supersteps.value, chain.w.value, chain.h.value);
  });

  for (const PricedPart& part : parts) {
    CostEstimates figures =
        figures_on(part, share_on(part, counted).supersteps > 0 ? counted : timed);
    if (figures.supersteps.value == 0) continue;
    figures.seconds = figures_on(part, timed).seconds;
    Cost cost;
    add_times(cost, part.likely, share_on(part, timed));
    add_times(prediction, part.likely, share_on(part, timed));
    set_figures(cost, figures, is_refined, machine);
    cost.supersteps = std::max<std::uint64_t>(cost.supersteps, 1);
    prediction.rows.push_back({part.name, cost});
  }
  CostEstimates whole = totals.at(counted);
  allow_for_other_chains(whole, totals, machine);
  set_figures(prediction, whole, is_refined, machine);
}

}  // namespace bsp::detail
