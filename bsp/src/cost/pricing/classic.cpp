#include "cost/pricing/classic.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>

namespace bsp::detail {

Machine classic_machine(const Machine& machine, int p) {
  if (!(machine.r > 0 && machine.g >= 0 && machine.l >= 0) ||
      !std::isfinite(machine.r + machine.g + machine.l)) {
    throw UsageError(
        fmt::format("a machine needs r > 0, g >= 0 and l >= 0, not r = {}, g = {}, l = {}",
                    machine.r, machine.g, machine.l));
  }
  return machine.at(p);
}

Price classic_price(const Superstep& step, const Machine& machine, WorkSource source) {
  const bool is_timed = source == WorkSource::timed;
  const auto work = [&](double amount) {
    return is_timed ? Price::Work{amount * machine.r, amount}
                    : Price::Work{amount, amount / machine.r};
  };
  const Spread spread =
      is_timed ? step.timing.value_or(Timing{}).compute : Spread{step.w, step.w_mean};
  Price price = Price::of_work(work(spread.largest), spread);
  price.communication_seconds = price.hideable_seconds = machine.g * step.h;
  price.latency_seconds = machine.l;
  for (const double amount : is_timed ? step.compute_seconds_by_rank : step.w_by_rank)
    price.by_rank.push_back(work(amount));
  return price;
}

void apply_classic_formula(Cost& cost, const Machine& machine) {
  cost.compute_seconds = cost.communication_seconds = cost.latency_seconds = 0;
  add_seconds(cost, (cost.w / machine.r) + cost.gpu_seconds,
              std::max(0.0, (machine.g * cost.h) - cost.hidden_seconds),
              machine.l * static_cast<double>(cost.supersteps));
}

void conclude_classic(Prediction& prediction) {
  const Machine& machine = prediction.machine;
  if (machine.p == 0 || machine.p == prediction.p) return;
  prediction.warnings.push_back(fmt::format(
      "the machine's g and l are for {} ranks, but the run has {}", machine.p, prediction.p));
}

}  // namespace bsp::detail
