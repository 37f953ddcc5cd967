#include "cost/pricing/predictor.hpp"

#include <algorithm>

#include "cost/clocks/awaited_ranks.hpp"
#include "cost/clocks/compute_growth.hpp"
#include "cost/pricing/classic.hpp"
#include "cost/pricing/mpi_warnings.hpp"

namespace bsp::detail {
namespace {

/// Fills `price.by_rank` in proportion to each rank's work. Clocks needs that where groups make the
/// ranks' clocks differ.
void set_work_by_rank(const Superstep& step, Price& price) {
  const bool is_timed = step.timing && !step.compute_seconds_by_rank.empty();
  const std::vector<double>& amounts = is_timed ? step.compute_seconds_by_rank : step.w_by_rank;
  const double largest = amounts.empty() ? 0 : std::ranges::max(amounts);
  if (largest == 0) {
    if (step.is_among_neighbours) price.by_rank.assign(amounts.size(), price.slowest);
    return;
  }
  // Among neighbours every rank's time counts.
  const std::vector<double> stretched =
      step.is_among_neighbours || lets_ranks_drift(step, nullptr)
          ? stretched_to(amounts, {price.slowest.seconds, price.mean_seconds})
          : std::vector<double>();
  for (std::size_t place = 0; place < amounts.size(); ++place) {
    price.by_rank.push_back(
        {place < step.w_by_rank.size() ? step.w_by_rank[place] : step.w,
         stretched.empty() ? price.slowest.seconds * amounts[place] / largest : stretched[place]});
  }
}

}  // namespace

RefinedPricer::RefinedPricer(const Ledger& records, const Machine& machine, const Node& node,
                             const PredictOptions& options, const Localities& localities)
    : p_(records.p),
      has_set_size_(records.data_bytes > 0),
      machine_(machine),
      node_(node),
      target_(machine, node, p_, options, working_set_bytes(records), recording_of(records)),
      imbalance_(records),
      localities_(localities.by_row()) {}

Price RefinedPricer::price(const Superstep& step, std::size_t row,
                           std::optional<DeviceMessages> device) {
  const int per_node = target_.ranks_per_node();
  Exchange exchange = Exchange::of(
      step, step.group.empty() ? Layout::of(p_, per_node) : Layout::of(step.group, per_node));
  const auto known = localities_.find(std::tie(step.phase, step.label, step.source));
  if (known != localities_.end())
    exchange.locality = known->second.in_superstep(exchange.addressed, exchange.layout, per_node);
  fresh_memory_.mark(exchange, row, static_cast<double>(step.count));

  Price price = price_compute(step, exchange, row);
  exchange.compute_seconds = price.slowest.seconds;
  exchange.burst_seconds = burst_seconds_;
  exchange.device = device;
  const auto [communication, latency, hideable, avoidable, burst] =
      target_.network().price(exchange);
  burst_seconds_ = burst;
  price.communication_seconds = communication;
  price.latency_seconds = latency;
  price.hideable_seconds = hideable;
  price.avoidable_seconds = avoidable;
  set_work_by_rank(step, price);
  return price;
}

Price RefinedPricer::price_compute(const Superstep& step, const Exchange& exchange,
                                   std::size_t row) {
  if (step.timing && step.timing->compute.largest > 0) {
    has_timed_ = true;
    const double slowest = imbalance_.slowest_seconds(step, *step.timing, row);
    return Price::of_work({step.w, target_.timed_seconds(slowest, step.bytes)},
                          {slowest, step.timing->compute.mean});
  }
  const auto on = [&](const Target& target) {
    return Price::of_work({step.w, target.untimed_seconds(step.w, step.bytes, exchange)},
                          {step.w, step.w_mean});
  };
  if (has_set_size_) return on(target_);
  // The ledger gives no working set, so assume that the superstep passes over its data once.
  return on({machine_,
             node_,
             p_,
             {.ranks_per_node = target_.ranks_per_node(), .threads = target_.threads()},
             step.bytes,
             {}});
}

Predictor::Predictor(const Ledger& records, const Machine& machine, const PredictOptions& options,
                     const Localities& localities, bool has_gpu_work)
    : p_(records.p),
      machine_(classic_machine(machine, p_)),
      graphs_(records),
      declares_work_(std::ranges::any_of(
          records.totals, [](const RankTotals& totals) { return totals.flops > 0; })) {
  if (const Node* node = node_to_refine_on(machine, options))
    pricer_.emplace(records, machine, *node, placed_on(machine, options, has_gpu_work), localities);
  if (!has_gpu_work && !options.describes_gpus()) return;
  classic_gpu_ = std::make_unique<GpuPricer>(records, machine, options, CostModel::classic);
  if (pricer_)
    refined_gpu_ = std::make_unique<GpuPricer>(records, machine, options, CostModel::refined);
}

Price Predictor::add(const Superstep& step, std::size_t row) {
  if (classic_gpu_) classic_gpu_->add(step);
  if (refined_gpu_) refined_gpu_->add(step);
  return step.gpu.empty() ? add_with_host_times(step, row)
                          : add_with_host_times(without_gpu_time(step), row);
}

Price Predictor::add_with_host_times(const Superstep& step, std::size_t row) {
  has_groups_ = has_groups_ || step.rank_fraction(p_) < 1 || step.is_among_neighbours ||
                lets_ranks_drift(step, nullptr);
  declares_work_ = declares_work_ || step.w > 0;
  const auto counted = [&](Clocks& clocks, Price price) {
    price.set_overlap(step, &clocks != &declared_);
    if (const auto& gpu = &clocks == &refined_ ? refined_gpu_ : classic_gpu_)
      gpu->extend(price, step, &clocks != &declared_);
    clocks.add(step, price, graphs_.of(step), p_, row);
    return price;
  };
  Price declared = counted(declared_, classic_price(step, machine_, WorkSource::declared));
  Price timed = counted(timed_, classic_price(step, machine_, WorkSource::timed));
  if (pricer_)
    return counted(
        refined_,
        pricer_->price(step, row, refined_gpu_ ? refined_gpu_->messages() : std::nullopt));
  return std::move(declares_work_ ? declared : timed);
}

Prediction Predictor::finish(const Ledger& ledger, const Profile& profile) const {
  const StepSums& total = profile.total();
  Prediction prediction;
  prediction.p = ledger.p;
  prediction.machine = machine_;
  prediction.w_is_timed = total.w == 0 && total.timing && total.timing->compute.largest > 0;
  prediction.has_groups = has_groups_;
  prediction.is_partial = ledger.is_partial;
  prediction.memory_bytes = ledger.rank_bytes();
  if (ledger.other_bytes > 0) prediction.other_memory = Estimate::exactly(ledger.other_bytes);
  prediction.warnings = machine_.warnings;

  const Clocks& classic = prediction.w_is_timed ? timed_ : declared_;
  const auto priced = [&](Cost cost, const Cost& refined, const StepSums& sums) {
    cost.classic_hidden_seconds = cost.hidden_seconds;
    cost.classic_gpu_seconds = cost.gpu_seconds;
    if (pricer_) {
      cost.hidden_seconds = refined.hidden_seconds;
      cost.overlap_gain_seconds = refined.overlap_gain_seconds;
      cost.classic_seconds = cost.predicted_seconds;
      cost.compute_seconds = cost.communication_seconds = cost.latency_seconds = 0;
      cost.imbalance_seconds = refined.imbalance_seconds;
      cost.gpu_seconds = refined.gpu_seconds;
      add_seconds(cost, refined.compute_seconds, refined.communication_seconds,
                  refined.latency_seconds);
    }
    if (sums.timing && !ledger.is_rehearsal()) {
      cost.measured_seconds = sums.timing->seconds;
      cost.measured_communication_seconds = sums.timing->communication_seconds();
    }
    return cost;
  };
  Cost chain = classic.total();
  apply_classic_formula(chain, machine_);
  static_cast<Cost&>(prediction) = priced(chain, refined_.total(), total);
  for (std::size_t i = 0; i < profile.rows().size(); ++i) {
    const ProfileRow& row = profile.rows()[i];
    prediction.rows.push_back(
        {row, priced(classic.row(i), pricer_ ? refined_.row(i) : Cost{}, row.sums)});
    prediction.imbalance_seconds += prediction.rows.back().cost.imbalance_seconds;
  }
  prediction.imbalance_seconds = std::min(prediction.imbalance_seconds, prediction.compute_seconds);

  pricer_ ? pricer_->conclude(prediction) : conclude_classic(prediction);
  if (const auto& gpu = pricer_ ? refined_gpu_ : classic_gpu_) gpu->conclude(prediction);
  if (ledger.host_bytes > 0)
    prediction.warnings.emplace_back(
        "the time is that of the blocks alone, without the host application's between them");
  if (std::string warning = warning_on_mpi_calls(ledger); !warning.empty())
    prediction.warnings.push_back(std::move(warning));
  if (ledger.is_partial)
    prediction.warnings.emplace_back("the ledger is partial: its run did not finish");
  return prediction;
}

}  // namespace bsp::detail
