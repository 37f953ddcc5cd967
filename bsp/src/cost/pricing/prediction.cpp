#include <bsp/cost/prediction.hpp>

#include "cost/ledger_reader/ledger_source.hpp"
#include "cost/pricing/predictor.hpp"

namespace bsp {
namespace {

using namespace detail;

std::optional<double> relative_error(double predicted, std::optional<double> measured) {
  if (!measured || *measured <= 0) return std::nullopt;
  return (predicted - *measured) / *measured;
}

}  // namespace

std::optional<double> Cost::communication_error() const {
  return relative_error(communication_seconds + latency_seconds, measured_communication_seconds);
}

std::optional<double> Prediction::error_of(const Cost& cost) const {
  if (!judges_whole_time()) return std::nullopt;
  return relative_error(cost.predicted_seconds, cost.measured_seconds);
}

Estimate Prediction::memory_of(int rank_count) const {
  Estimate all = rank_memory();
  const Estimate other = other_memory.value_or(all);
  all += Estimate{std::min(other.value, all.value),
                  {std::min(other.interval.low, all.interval.low),
                   std::min(other.interval.high, all.interval.high)}} *
         (rank_count - 1);
  return all;
}

Prediction predict(const Ledger& ledger, const Machine& machine, const PredictOptions& options) {
  const bool has_gpu_work = std::ranges::any_of(
      ledger.supersteps, [](const Superstep& step) { return !step.gpu.empty(); });
  Localities localities = localities_for(machine, options, has_gpu_work);
  for (const RankTotals& totals : ledger.totals) localities.add(totals);
  Predictor predictor(ledger, machine, options, localities, has_gpu_work);
  Profile profile;
  for (const Superstep& step : ledger.supersteps) predictor.add(step, profile.add(step, ledger.p));
  return predictor.finish(ledger, profile);
}

Prediction predict_file(const std::string& ledger_path, const Machine& machine,
                        const PredictOptions& options) {
  Localities localities = localities_for(machine, options, false);
  LedgerSource source(ledger_path,
                      [&](const Ledger&, const RankTotals& totals) { localities.add(totals); });
  // Only the first pass tells of GPU work, with which a node has other ranks.
  if (source.has_gpu_work()) {
    localities = localities_for(machine, options, true);
    source.for_each_totals([&](const RankTotals& totals) { localities.add(totals); });
  }
  const Ledger& records = source.records();
  Predictor predictor(records, machine, options, localities, source.has_gpu_work());
  Profile profile;
  source.for_each_superstep(
      [&](const Superstep& step) { predictor.add(step, profile.add(step, records.p)); });
  return predictor.finish(records, profile);
}

}  // namespace bsp
