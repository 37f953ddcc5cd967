#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>

namespace bsp {
namespace {

std::optional<double> relative_error(double predicted, std::optional<double> measured) {
  if (!measured || *measured <= 0) return std::nullopt;
  return (predicted - *measured) / *measured;
}

void require_usable(const Machine& machine) {
  if (!(machine.r > 0 && machine.g >= 0 && machine.l >= 0) ||
      !std::isfinite(machine.r + machine.g + machine.l)) {
    throw UsageError(
        fmt::format("a machine needs r > 0, g >= 0 and l >= 0, not r = {}, g = {}, l = {}",
                    machine.r, machine.g, machine.l));
  }
}

Cost price(const StepSums& sums, const Machine& machine, bool w_is_timed) {
  Cost cost;
  cost.supersteps = sums.count;
  cost.w = w_is_timed && sums.timing ? sums.timing->compute.largest * machine.r : sums.w;
  cost.h = sums.h;
  cost.compute_seconds = cost.w / machine.r;
  cost.communication_seconds = machine.g * cost.h;
  cost.latency_seconds = machine.l * static_cast<double>(sums.count);
  cost.predicted_seconds = cost.compute_seconds + cost.communication_seconds + cost.latency_seconds;
  if (sums.timing) {
    cost.measured_seconds = sums.timing->seconds;
    cost.measured_communication_seconds = sums.timing->communication_seconds();
  }
  return cost;
}

Prediction price(const Ledger& ledger, const Profile& profile, const Machine& machine) {
  const StepSums& total = profile.total();
  Prediction prediction;
  prediction.p = ledger.p;
  prediction.machine = machine;
  prediction.w_is_timed = total.w == 0 && total.timing && total.timing->compute.largest > 0;
  prediction.is_partial = ledger.is_partial;
  static_cast<Cost&>(prediction) = price(total, machine, prediction.w_is_timed);
  for (const ProfileRow& row : profile.rows()) {
    prediction.rows.push_back({row, price(row.sums, machine, prediction.w_is_timed)});
  }

  if (machine.p != 0 && machine.p != ledger.p) {
    prediction.warnings.push_back(fmt::format(
        "the machine's g and l are for {} ranks, but the ledger has {}", machine.p, ledger.p));
  }
  if (ledger.is_partial) {
    prediction.warnings.emplace_back("the ledger is partial: its run did not finish");
  }
  return prediction;
}

}  // namespace

std::optional<double> Cost::communication_error() const {
  return relative_error(communication_seconds + latency_seconds, measured_communication_seconds);
}

std::optional<double> Prediction::error_of(const Cost& cost) const {
  return w_is_timed ? std::nullopt : relative_error(cost.predicted_seconds, cost.measured_seconds);
}

Prediction predict(const Ledger& ledger, const Machine& machine) {
  require_usable(machine);
  return price(ledger, Profile(ledger), machine);
}

Prediction predict_file(const std::string& ledger_path, const Machine& machine) {
  require_usable(machine);
  Profile profile;
  const Ledger ledger =
      Ledger::scan(ledger_path, [&](const Ledger&, const Superstep& step) { profile.add(step); });
  return price(ledger, profile, machine);
}

}  // namespace bsp
