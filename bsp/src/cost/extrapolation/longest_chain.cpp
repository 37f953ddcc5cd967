#include "cost/extrapolation/longest_chain.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "cost/clocks/clocks.hpp"

namespace bsp::detail {
namespace {

std::uint64_t whole_count(double count) {
  return static_cast<std::uint64_t>(std::clamp(std::round(count), 0.0, 0x1p62));
}

ChainShare share_on(const PricedPart& part, std::size_t chain) {
  return chain < part.shares.size() ? part.shares[chain] : ChainShare{};
}

void add_times(Cost& sum, const Cost& times, const ChainShare& share) {
  // The shares of work are the host's, so a GPU's goes by the supersteps.
  const double gpu_seconds = share.supersteps * times.gpu_seconds;
  sum.gpu_seconds += gpu_seconds;
  sum.classic_gpu_seconds += share.supersteps * times.classic_gpu_seconds;
  add_seconds(sum, (share.compute * (times.compute_seconds - times.gpu_seconds)) + gpu_seconds,
              share.h * times.communication_seconds, share.supersteps * times.latency_seconds);
  sum.hidden_seconds += share.h * times.hidden_seconds;
  sum.overlap_gain_seconds += share.h * times.overlap_gain_seconds;
  sum.classic_hidden_seconds += share.h * times.classic_hidden_seconds;
}

CostEstimates figures_on(const PricedPart& part, std::size_t chain) {
  const ChainShare share = share_on(part, chain);
  const auto estimate = [&](auto figure) {
    const auto seconds = [&](const Cost& times) {
      Cost cost;
      add_times(cost, times, share);
      return std::invoke(figure, cost);
    };
    const auto [low, high] =
        std::minmax({seconds(part.likely), seconds(part.low), seconds(part.high)});
    return Estimate{seconds(part.likely), {low, high}};
  };
  return {
      part.supersteps * share.supersteps,
      part.w * share.w,
      part.h * share.h,
      estimate(&Cost::predicted_seconds),
      estimate([](const Cost& cost) { return cost.communication_seconds + cost.latency_seconds; }),
      estimate(&Cost::gpu_seconds)};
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
    cost.classic_seconds = classic_seconds(machine, figures.supersteps.value, cost.w, cost.h) -
                           cost.classic_hidden_seconds + cost.classic_gpu_seconds;
}

/// The totals of each chain.
using ChainTotals = std::vector<CostEstimates>;

template <class Seconds>
std::size_t longest(const ChainTotals& totals, Seconds seconds) {
  return std::ranges::max_element(totals, {}, seconds) - totals.begin();
}

/// Whether the laws allow `rival` to be longer than `chain` in the classic model.
bool may_be_longer(std::span<const PricedPart> parts, std::size_t rival, std::size_t chain,
                   const Machine& machine) {
  double lead_seconds = 0;
  for (const PricedPart& part : parts) {
    const auto most_lead = [&](const Estimate& amount, double ChainShare::* figure) {
      const double share = share_on(part, rival).*figure - share_on(part, chain).*figure;
      return share * (share > 0 ? amount.interval.high : amount.interval.low);
    };
    lead_seconds +=
        classic_seconds(machine, most_lead(part.supersteps, &ChainShare::supersteps),
                        most_lead(part.w, &ChainShare::w), most_lead(part.h, &ChainShare::h));
  }
  return lead_seconds > 0;
}

/// The totals of `chain`, with intervals that allow for another chain being the longest.
CostEstimates totals_beside_rivals(std::span<const PricedPart> parts, const ChainTotals& totals,
                                   std::size_t chain, const Machine& machine) {
  CostEstimates whole = totals[chain];
  for (std::size_t rival = 0; rival < totals.size(); ++rival) {
    Interval& seconds = whole.seconds.interval;
    seconds = {std::max(seconds.low, totals[rival].seconds.interval.low),
               std::max(seconds.high, totals[rival].seconds.interval.high)};
    if (!may_be_longer(parts, rival, chain, machine)) continue;
    for (const auto count : {&CostEstimates::supersteps, &CostEstimates::w, &CostEstimates::h}) {
      Interval& interval = (whole.*count).interval;
      interval = {std::min(interval.low, (totals[rival].*count).interval.low),
                  std::max(interval.high, (totals[rival].*count).interval.high)};
    }
  }
  return whole;
}

}  // namespace

void sum_longest_chain(std::span<const PricedPart> parts, bool is_refined, Prediction& prediction,
                       GpuSums* gpu_sums) {
  const Machine& machine = prediction.machine;
  std::size_t chain_count = 1;
  for (const PricedPart& part : parts) chain_count = std::max(chain_count, part.shares.size());
  ChainTotals totals(chain_count);
  for (const PricedPart& part : parts) {
    for (std::size_t chain = 0; chain < totals.size(); ++chain) {
      const CostEstimates figures = figures_on(part, chain);
      for (const auto figure :
           {&CostEstimates::supersteps, &CostEstimates::w, &CostEstimates::h,
            &CostEstimates::seconds, &CostEstimates::exchange_seconds, &CostEstimates::gpu_seconds})
        totals.at(chain).*figure += figures.*figure;
      prediction.has_groups |= share_on(part, chain).supersteps != 1;
    }
  }
  const std::size_t timed =
      longest(totals, [](const CostEstimates& chain) { return chain.seconds.value; });
  const std::size_t counted = longest(totals, [&](const CostEstimates& chain) {
    return classic_seconds(machine, chain.supersteps.value, chain.w.value, chain.h.value) +
           chain.gpu_seconds.value;
  });

  for (const PricedPart& part : parts) {
    CostEstimates figures =
        figures_on(part, share_on(part, counted).supersteps > 0 ? counted : timed);
    if (figures.supersteps.value == 0) continue;
    const CostEstimates when_timed = figures_on(part, timed);
    figures.seconds = when_timed.seconds;
    figures.exchange_seconds = when_timed.exchange_seconds;
    figures.gpu_seconds = when_timed.gpu_seconds;
    if (const double weight = share_on(part, timed).supersteps; gpu_sums != nullptr && weight > 0) {
      gpu_sums->add(part.likely_operations, weight);
      gpu_sums->add_ends(part.low_operations, part.high_operations, weight);
    }
    Cost cost;
    add_times(cost, part.likely, share_on(part, timed));
    add_times(prediction, part.likely, share_on(part, timed));
    set_figures(cost, figures, is_refined, machine);
    cost.supersteps = std::max<std::uint64_t>(cost.supersteps, 1);
    prediction.rows.push_back({part.name, cost});
  }
  // A model does not know which compute follows an exchange, so all of it may hide one.
  if (const double gain = prediction.overlap_gain_seconds; gain > prediction.compute_seconds) {
    for (PredictionRow& row : prediction.rows)
      row.cost.overlap_gain_seconds *= prediction.compute_seconds / gain;
    prediction.overlap_gain_seconds = prediction.compute_seconds;
  }
  CostEstimates whole = totals_beside_rivals(parts, totals, counted, machine);
  whole.exchange_seconds = totals[timed].exchange_seconds;
  whole.gpu_seconds = totals[timed].gpu_seconds;
  set_figures(prediction, whole, is_refined, machine);
}

}  // namespace bsp::detail
