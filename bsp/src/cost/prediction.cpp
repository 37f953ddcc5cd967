#include <cmath>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>

#include "cost/clocks.hpp"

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

void add_measured(Cost& cost, const StepSums& sums) {
  if (!sums.timing) return;
  cost.measured_seconds = sums.timing->seconds;
  cost.measured_communication_seconds = sums.timing->communication_seconds();
}

/// Prices supersteps as they come. Whether w is declared or timed is known only at the end, so it
/// keeps clocks for both.
class Predictor {
 public:
  explicit Predictor(const Machine& machine)
      : machine_(machine),
        declared_(machine, detail::WorkSource::declared),
        timed_(machine, detail::WorkSource::timed) {
    require_usable(machine);
  }

  void add(const Superstep& step, int p) {
    const std::size_t row = profile_.add(step, p);
    declared_.add(step, p, row);
    timed_.add(step, p, row);
    has_groups_ = has_groups_ || step.share_of(p) < 1;
  }

  [[nodiscard]] Prediction finish(const Ledger& ledger) const;

 private:
  const Machine& machine_;
  Profile profile_;
  detail::Clocks declared_;
  detail::Clocks timed_;
  bool has_groups_ = false;
};

Prediction Predictor::finish(const Ledger& ledger) const {
  const StepSums& total = profile_.total();
  Prediction prediction;
  prediction.p = ledger.p;
  prediction.machine = machine_;
  prediction.w_is_timed = total.w == 0 && total.timing && total.timing->compute.largest > 0;
  prediction.has_groups = has_groups_;
  prediction.is_partial = ledger.is_partial;

  const detail::Clocks& clocks = prediction.w_is_timed ? timed_ : declared_;
  static_cast<Cost&>(prediction) = clocks.total();
  add_measured(prediction, total);
  for (std::size_t i = 0; i < profile_.rows().size(); ++i) {
    const ProfileRow& row = profile_.rows()[i];
    add_measured(prediction.rows.emplace_back(PredictionRow{row, clocks.row(i)}).cost, row.sums);
  }

  if (machine_.p != 0 && machine_.p != ledger.p) {
    prediction.warnings.push_back(fmt::format(
        "the machine's g and l are for {} ranks, but the ledger has {}", machine_.p, ledger.p));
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
  Predictor predictor(machine);
  for (const Superstep& step : ledger.supersteps) predictor.add(step, ledger.p);
  return predictor.finish(ledger);
}

Prediction predict_file(const std::string& ledger_path, const Machine& machine) {
  Predictor predictor(machine);
  return predictor.finish(Ledger::scan(
      ledger_path,
      [&](const Ledger& so_far, const Superstep& step) { predictor.add(step, so_far.p); }));
}

}  // namespace bsp
