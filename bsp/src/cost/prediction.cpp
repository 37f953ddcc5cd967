#include <algorithm>
#include <filesystem>

#include <bsp/cost/prediction.hpp>

#include "cost/classic.hpp"
#include "cost/refined.hpp"

namespace bsp {
namespace {

using namespace detail;

std::optional<double> relative_error(double predicted, std::optional<double> measured) {
  if (!measured || *measured <= 0) return std::nullopt;
  return (predicted - *measured) / *measured;
}

/// The refined price of each superstep of a ledger. Of its times it reads those of compute alone.
class RefinedPricer {
 public:
  RefinedPricer(const Ledger& records, const Machine& machine, const Node& node,
                const PredictOptions& options)
      : p_(records.p),
        has_set_size_(records.data_bytes > 0),
        machine_(machine),
        node_(node),
        target_(machine, node, p_, options, {records.data_bytes, working_set_bytes(records)},
                Recording::of(records)),

        imbalance_(records),
        localities_(localities_of(records, target_.ranks_per_node())) {}

  [[nodiscard]] Price price(const Superstep& step, std::size_t row) {
    const int per_node = target_.ranks_per_node();
    Exchange exchange = Exchange::of(
        step, step.group.empty() ? Layout::of(p_, per_node) : Layout::of(step.group, per_node));
    const auto known = localities_.find(std::tie(step.phase, step.label, step.source));
    if (known != localities_.end()) exchange.locality = known->second;
    if (row == largest_h_.size()) largest_h_.push_back(0);
    exchange.fresh_words =
        std::max(0.0, exchange.addressed.h - largest_h_[row]) / static_cast<double>(step.count);
    largest_h_[row] = std::max(largest_h_[row], exchange.addressed.h);

    exchange.compute_seconds = compute_seconds(step, exchange, row);
    const auto [communication, latency] = target_.network().price(exchange);
    Price price{{step.w, exchange.compute_seconds}, {}, communication, latency};
    share_out(step, price);
    return price;
  }

  void conclude(Prediction& prediction) const { target_.conclude(prediction, has_timed_); }

 private:
  double compute_seconds(const Superstep& step, const Exchange& exchange, std::size_t row) {
    if (step.timing && step.timing->compute.largest > 0) {
      has_timed_ = true;
      return target_.timed_seconds(imbalance_.slowest_seconds(step, *step.timing, row), step.bytes);
    }
    if (has_set_size_) return target_.untimed_seconds(step.w, step.bytes, exchange);
    // For all that is known, the superstep passes over its data once.
    return Target(machine_, node_, p_, {.ranks_per_node = target_.ranks_per_node()},
                  {0, step.bytes}, {})
        .untimed_seconds(step.w, step.bytes, exchange);
  }

  /// Where the ranks' clocks may differ, each one's work matters.
  static void share_out(const Superstep& step, Price& price) {
    const bool is_timed = step.timing && !step.compute_seconds_by_rank.empty();
    const std::vector<double>& amounts = is_timed ? step.compute_seconds_by_rank : step.w_by_rank;
    const double largest = amounts.empty() ? 0 : std::ranges::max(amounts);
    if (largest == 0) return;
    for (std::size_t place = 0; place < amounts.size(); ++place) {
      const double w = place < step.w_by_rank.size() ? step.w_by_rank[place] : step.w;
      price.by_rank.push_back({w, price.slowest.seconds * amounts[place] / largest});
    }
  }

  int p_;
  bool has_set_size_;
  const Machine& machine_;
  const Node& node_;
  Target target_;
  Imbalance imbalance_;
  std::map<RowName, Locality, std::less<>> localities_;
  std::vector<double> largest_h_;
  bool has_timed_ = false;
};

/// Prices supersteps as they come. Whether the classic w is declared or timed is known only at the
/// end, so it keeps clocks for both.
class Predictor {
 public:
  /// For the classic model, `records` need only have the header.
  Predictor(const Ledger& records, const Machine& machine, const PredictOptions& options)
      : p_(records.p), machine_(classic_machine(machine, p_)) {
    if (const Node* node = node_to_refine_on(machine, options))
      pricer_.emplace(records, machine, *node, options);
  }

  void add(const Superstep& step) {
    const std::size_t row = profile_.add(step, p_);
    declared_.add(step, classic_price(step, machine_, WorkSource::declared), p_, row);
    timed_.add(step, classic_price(step, machine_, WorkSource::timed), p_, row);
    if (pricer_) refined_.add(step, pricer_->price(step, row), p_, row);
    has_groups_ = has_groups_ || step.share_of(p_) < 1;
  }

  [[nodiscard]] Prediction finish(const Ledger& ledger) const;

 private:
  int p_;
  Machine machine_;
  std::optional<RefinedPricer> pricer_;
  Profile profile_;
  Clocks declared_;
  Clocks timed_;
  Clocks refined_;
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
  prediction.warnings = machine_.warnings;

  const Clocks& classic = prediction.w_is_timed ? timed_ : declared_;
  const auto priced = [&](Cost cost, const Cost& refined, const StepSums& sums) {
    if (pricer_) {
      cost.classic_seconds = cost.predicted_seconds;
      cost.compute_seconds = cost.communication_seconds = cost.latency_seconds = 0;
      add_seconds(cost, refined.compute_seconds, refined.communication_seconds,
                  refined.latency_seconds);
    }
    if (sums.timing && !ledger.is_time_shared()) {
      cost.measured_seconds = sums.timing->seconds;
      cost.measured_communication_seconds = sums.timing->communication_seconds();
    }
    return cost;
  };
  Cost chain = classic.total();
  apply_classic_formula(chain, machine_);
  static_cast<Cost&>(prediction) = priced(chain, refined_.total(), total);
  for (std::size_t i = 0; i < profile_.rows().size(); ++i) {
    const ProfileRow& row = profile_.rows()[i];
    prediction.rows.push_back(
        {row, priced(classic.row(i), pricer_ ? refined_.row(i) : Cost{}, row.sums)});
  }

  pricer_ ? pricer_->conclude(prediction) : conclude_classic(prediction);
  if (ledger.is_partial)
    prediction.warnings.emplace_back("the ledger is partial: its run did not finish");
  return prediction;
}

}  // namespace

std::optional<double> Cost::communication_error() const {
  return relative_error(communication_seconds + latency_seconds, measured_communication_seconds);
}

std::optional<double> Prediction::error_of(const Cost& cost) const {
  if (!judges_whole_time()) return std::nullopt;
  return relative_error(cost.predicted_seconds, cost.measured_seconds);
}

Prediction predict(const Ledger& ledger, const Machine& machine, const PredictOptions& options) {
  Predictor predictor(ledger, machine, options);
  for (const Superstep& step : ledger.supersteps) predictor.add(step);
  return predictor.finish(ledger);
}

Prediction predict_file(const std::string& ledger_path, const Machine& machine,
                        const PredictOptions& options) {
  std::optional<Predictor> predictor;
  if (node_to_refine_on(machine, options) != nullptr) {
    // What the refined model needs first stands last, and a pipe can be read only once.
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(ledger_path, ignored))
      return predict(Ledger::load(ledger_path), machine, options);
    predictor.emplace(Ledger::scan_records(ledger_path), machine, options);
  }
  const Ledger ledger = Ledger::scan(ledger_path, [&](const Ledger& so_far, const Superstep& step) {
    (predictor ? *predictor : predictor.emplace(so_far, machine, options)).add(step);
  });
  return (predictor ? *predictor : predictor.emplace(ledger, machine, options)).finish(ledger);
}

}  // namespace bsp
