#include "cost/extrapolation/model_pricer.hpp"

#include <algorithm>
#include <cmath>

#include <bsp/core/input_file.hpp>

#include "cost/clocks/clocks.hpp"
#include "cost/extrapolation/gpu_synthesis.hpp"
#include "cost/extrapolation/longest_chain.hpp"
#include "cost/extrapolation/step_synthesis.hpp"
#include "cost/pricing/classic.hpp"
#include "cost/pricing/refined.hpp"

namespace bsp::detail {
namespace {

bool any_part_has(const Model& model, const std::string& name) {
  return std::ranges::any_of(model.parts,
                             [&](const ModelPart& part) { return part.laws.contains(name); });
}

Pipelining pipelining_of(const ModelPart& part) {
  for (const Pipelining pipelining : {Pipelining::concurrent, Pipelining::serial}) {
    if (part.collective == part_name_of(pipelining)) return pipelining;
  }
  return Pipelining::none;
}

Exchange exchange_of(const StepClass& steps, const ModelPart& part, int ranks_per_node) {
  std::optional<Shares> shares;
  if (steps.shared_bytes > 0)
    shares = {steps.shared_bytes, steps.sharers, steps.are_shares_reduced, steps.addressed};
  return {
      .layout = Layout::spanning(std::round(steps.members), std::round(steps.span), ranks_per_node),
      .locality = std::nullopt,
      .method = steps.method,
      .addressed = steps.addressed,
      .requests = steps.requests,
      .shares = shares,
      .collective = part.collective,
      .kept = steps.kept,
      .is_among_neighbours = part.is_among_neighbours,
      .is_started = steps.overlapped_w + steps.overlapped_compute > 0,
      .is_tested = part.is_tested,
      .pipelining = pipelining_of(part)};
}

double working_set_at(const ModelPoint& point, const Scenarios& sizes,
                      const Prediction& prediction) {
  const Model& model = point.model();
  const double by_law = sizes.likely.at("working_set");
  double bytes = by_law > 0 ? by_law : prediction.memory_bytes;
  if (!model.timing.is_from_mpi_calls || point.run() != nullptr) return bytes;
  // In small runs MPI's own memory hides the law. But sampled traffic counts each page once.
  for (std::size_t part = 0; part < model.parts.size(); ++part) {
    const Scenarios amounts = point.amounts(part);
    const Variables& own = amounts.likely.at("bytes") > 0 ? amounts.likely : amounts.high;
    bytes = std::max(bytes, own.at("bytes") / std::max(own.at("S"), 1.0));
  }
  return bytes;
}

/// The GPU work of a part's slowest rank, summed over its supersteps.
struct PartGpuTimes {
  GpuTimes classic;
  GpuTimes refined;
};

/// The load that takes longest.
const std::vector<GpuOperation>& slowest_of(const std::vector<std::vector<GpuOperation>>& loads,
                                            const GpuTarget& target) {
  return *std::ranges::max_element(loads, {}, [&](const std::vector<GpuOperation>& load) {
    return target.times_of(load).seconds();
  });
}

/// Prices a model's parts at one point on one machine.
class ModelPricer {
 public:
  ModelPricer(const ModelPoint& point, const Machine& machine, const PredictOptions& options,
              const Prediction& prediction, const Scenarios& sizes)
      : point_(point), prediction_(prediction) {
    const bool has_gpu_work = point.model().has_gpu_work();
    if (const Node* node = node_to_refine_on(machine, options)) {
      target_.emplace(machine, *node, prediction.p, placed_on(machine, options, has_gpu_work),
                      working_set_at(point, sizes, prediction),
                      point.run() != nullptr ? point.run()->timing : point.model().timing);
    }
    if (!has_gpu_work && !options.describes_gpus()) return;
    const GpuJob job{prediction.p, sizes.of("device_memory")};
    const GpuTarget& classic = classic_gpus_.emplace(machine, options, job, CostModel::classic);
    gpu_sums_.emplace(target_ ? refined_gpus_.emplace(machine, options, job, CostModel::refined)
                              : classic);
  }

  /// Empty if the part has no supersteps here.
  [[nodiscard]] std::optional<PricedPart> price(std::size_t part) {
    const Scenarios amounts = point_.amounts(part);
    if (amounts.high.at("S") == 0) return std::nullopt;
    const StepSynthesis synthesis(point_, part);
    const ModelPart& own = point_.model().parts[part];
    PricedPart priced{.name = {own.phase, own.label, "", own.collective, {}},
                      .supersteps = amounts.of("S"),
                      .w = prediction_.w_is_timed ? amounts.of("compute") * prediction_.machine.r
                                                  : amounts.of("W"),
                      .h = amounts.of("H")};
    priced.name.sums.bytes = amounts.likely.at("bytes");
    if (const RunSummary* run = point_.nearest_run_with(part))
      priced.shares = run->parts[part].chains;
    const GpuSynthesis gpu(point_, part, priced.supersteps);
    const auto cost_in = [&](Variables Scenarios::* scenario, FreshMemory& fresh_memory,
                             std::vector<GpuOperation>& operations) {
      return price(part, synthesis, amounts.*scenario, gpu_times(gpu.loads(scenario), operations),
                   fresh_memory);
    };
    priced.likely = cost_in(&Scenarios::likely, fresh_likely_, priced.likely_operations);
    priced.low = cost_in(&Scenarios::low, fresh_low_, priced.low_operations);
    priced.high = cost_in(&Scenarios::high, fresh_high_, priced.high_operations);
    for (ChainShare& share : priced.shares) {
      if (prediction_.w_is_timed) share.w = share.compute;
      if (!target_ || !own.laws.contains("compute")) share.compute = share.w;
    }
    return priced;
  }

  [[nodiscard]] bool is_refined() const { return target_.has_value(); }
  /// Null unless the model has GPU work or the options describe GPUs.
  [[nodiscard]] GpuSums* gpu_sums() { return gpu_sums_ ? &*gpu_sums_ : nullptr; }

  void conclude(Prediction& prediction) const {
    const Estimate seconds = prediction.figures().seconds;
    target_ ? target_->conclude(prediction, any_part_has(point_.model(), "compute"))
            : conclude_classic(prediction);
    if (gpu_sums_) gpu_sums_->conclude(prediction);
    if (!prediction.interval || seconds.value <= 0) return;
    // The doubts about the machine and about the laws are independent.
    const auto factor = [&](double of_machine, double of_laws) {
      return std::exp(
          std::hypot(std::log(of_machine / seconds.value), std::log(of_laws / seconds.value)));
    };
    Interval& interval = *prediction.interval;
    interval = {seconds.value / factor(interval.low, seconds.interval.low),
                seconds.value * factor(interval.high, seconds.interval.high)};
    if (!guesses_locality_) return;
    prediction.warnings.emplace_back(
        "the model does not say who sends to whom, and spreads partners evenly over the nodes, "
        "which overprices halos");
    interval.low *= 1 - (prediction.communication_seconds / prediction.predicted_seconds);
  }

 private:
  /// Sets `slowest` to the load that takes longest in the chosen cost model.
  [[nodiscard]] PartGpuTimes gpu_times(const std::vector<std::vector<GpuOperation>>& loads,
                                       std::vector<GpuOperation>& slowest) const {
    if (!classic_gpus_) return {};
    slowest = slowest_of(loads, *classic_gpus_);
    const GpuTimes classic = classic_gpus_->times_of(slowest);
    if (!refined_gpus_) return {classic, {}};
    slowest = slowest_of(loads, *refined_gpus_);
    return {classic, refined_gpus_->times_of(slowest)};
  }

  [[nodiscard]] Cost price(std::size_t part, const StepSynthesis& synthesis,
                           const Variables& amounts, const PartGpuTimes& gpu,
                           FreshMemory& fresh_memory) {
    const Machine& classic = prediction_.machine;
    std::vector<StepClass> all = synthesis.steps(amounts);
    const auto for_each_step = [&](double sum) { return sum / amounts.at("S"); };
    Cost cost;
    cost.classic_gpu_seconds = gpu.classic.compute_seconds;
    cost.gpu_seconds = (target_ ? gpu.refined : gpu.classic).compute_seconds;
    add_seconds(cost, cost.gpu_seconds, 0, 0);
    for (const StepClass& steps : all) {
      const double overlapped_seconds = prediction_.w_is_timed
                                            ? steps.overlapped_compute * steps.compute_seconds
                                            : steps.overlapped_w * steps.w / classic.r;
      cost.classic_hidden_seconds +=
          steps.count * std::min(overlapped_seconds + for_each_step(gpu.classic.overlapped_seconds),
                                 classic.g * steps.h);
    }
    if (!target_) {
      cost.hidden_seconds = cost.classic_hidden_seconds;
      const double w = prediction_.w_is_timed ? amounts.at("compute") * classic.r : amounts.at("W");
      add_seconds(cost, w / classic.r,
                  std::max(0.0, (classic.g * amounts.at("H")) - cost.hidden_seconds),
                  classic.l * amounts.at("S"));
      return cost;
    }

    Target& target = *target_;
    std::ranges::stable_sort(all, {}, [](const StepClass& steps) { return steps.addressed.h; });
    const ModelPart& own = point_.model().parts[part];

    for (const StepClass& steps : all) {
      Exchange exchange = exchange_of(steps, own, target.ranks_per_node());
      exchange.locality = synthesis.locality(steps, target.ranks_per_node());
      if (!exchange.locality) exchange.locality = guessed_locality(exchange, target);
      exchange.is_started |= gpu.refined.overlapped_seconds > 0;
      if (const auto& messages = gpu.refined.messages)
        exchange.device = {for_each_step(messages->staging_seconds), messages->peer_link};
      fresh_memory.mark(exchange, part, steps.count);
      exchange.compute_seconds = own.laws.contains("compute")
                                     ? target.timed_seconds(steps.compute_seconds, steps.bytes)
                                     : target.untimed_seconds(steps.w, steps.bytes, exchange);
      const auto [communication, latency, hideable, avoidable, burst] =
          target.network().price(exchange);
      const double overlapped =
          own.laws.contains("compute") ? steps.overlapped_compute : steps.overlapped_w;
      const double hidden = std::min(hideable, (overlapped * exchange.compute_seconds) +
                                                   for_each_step(gpu.refined.overlapped_seconds));
      const auto [shown_communication, shown_latency] =
          without_hidden(communication, latency, hidden);
      cost.hidden_seconds += steps.count * hidden;
      const bool could_start =
          !exchange.is_started && steps.h > 0 && can_be_started(own.collective);
      cost.overlap_gain_seconds += steps.count * (avoidable + (could_start ? hideable : 0));
      add_seconds(cost, steps.count * exchange.compute_seconds, steps.count * shown_communication,
                  steps.count * shown_latency);
    }
    return cost;
  }

  [[nodiscard]] std::optional<Locality> guessed_locality(const Exchange& exchange,
                                                         const Target& target) {
    const Layout& layout = exchange.layout;
    if (layout.nodes <= 1 || exchange.addressed.h == 0) return std::nullopt;
    guesses_locality_ |= layout.per_node > 1 && exchange.addressed.partners < layout.ranks / 2;
    if (layout.ranks == prediction_.p) return std::nullopt;
    // The other groups on a node send at the same time.
    Locality locality = Locality::spread_evenly(layout, 1);
    locality.link_load = target.ranks_per_node();
    return locality;
  }

  const ModelPoint& point_;
  const Prediction& prediction_;
  std::optional<Target> target_;
  std::optional<GpuTarget> classic_gpus_;
  std::optional<GpuTarget> refined_gpus_;
  std::optional<GpuSums> gpu_sums_;
  FreshMemory fresh_low_;
  FreshMemory fresh_likely_;
  FreshMemory fresh_high_;
  bool guesses_locality_ = false;
};

}  // namespace

void price_model(const ModelPoint& point, const Machine& machine, const PredictOptions& options,
                 Prediction& prediction) {
  const Model& model = point.model();
  const Scenarios sizes = point.memory();
  Estimate memory = sizes.of("memory");
  memory += sizes.of("buffers");
  prediction.memory_bytes = memory.value;
  prediction.memory_interval = memory.interval;
  if (sizes.likely.at("other_memory") > 0) prediction.other_memory = sizes.of("other_memory");
  prediction.w_is_timed = !any_part_has(model, "W") && any_part_has(model, "compute");
  ModelPricer pricer(point, machine, options, prediction, sizes);

  std::vector<PricedPart> parts;
  for (std::size_t place = 0; place < model.parts.size(); ++place) {
    if (std::optional<PricedPart> part = pricer.price(place)) parts.push_back(std::move(*part));
  }
  sum_longest_chain(parts, pricer.is_refined(), prediction, pricer.gpu_sums());
  pricer.conclude(prediction);
  if (!model.timing.mpi_warning.empty())
    prediction.warnings.push_back(printable(model.timing.mpi_warning));
}

double recorded_compute_seconds(const ModelPoint& point) {
  double seconds = 0;
  for (std::size_t part = 0; part < point.model().parts.size(); ++part)
    seconds += point.amounts(part).likely.at("compute");
  return seconds;
}

}  // namespace bsp::detail
