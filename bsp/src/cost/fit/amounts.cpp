#include "cost/fit/amounts.hpp"

#include <algorithm>
#include <cmath>

#include "cost/pricing/core_speed.hpp"

namespace bsp::detail {
namespace {

/// A law that is not exact lacks some term, which may grow by this much with each step beyond the
/// runs.
constexpr double hidden_growth = 0.02;
/// Likewise for a time, since more data misses the caches more often.
constexpr double hidden_slowdown = 0.035;
/// The error of a time is mostly noise, which does not add up without end.
constexpr double furthest_reach_of_noise = 10;
/// A run's classes tell only roughly how many of its values are of each length.
constexpr double spreading_error = 0.03;
/// The recorder of MPI calls is sure to sample the memory traffic of so many stretches this long.
constexpr double least_repeats_to_sample = 10;
constexpr double seconds_to_sample = 1e-3;

/// The most that a law's error widens its interval by. Beyond that only its rivals do.
double widest_factor_of(std::string_view name) {
  // The error of the buffers is mostly from their growing by doubling.
  if (name == "buffers") return 2;
  return name == "compute" ? 4 : 1e4;
}

/// The logarithm of the ratio of the variable's largest value in the runs to the one before.
/// Over a shorter step than 1.5 the error is mostly scatter, which does not add up.
double last_step_of(const Model& model, const std::string& name, double largest) {
  double before = model.runs.empty() ? largest / 2 : 0;
  for (const RunSummary& run : model.runs) {
    if (run.variables.at(name) < largest) before = std::max(before, run.variables.at(name));
  }
  return std::log(std::max(largest / before, 1.5));
}

/// Longer values may send less, by the other algorithm, so that any scenario may give either end.
Scenarios traffic_between(std::span<const ValueLength> lengths, const Scenarios& known,
                          const std::map<std::string, Law>& laws) {
  const Variables low = traffic_over(lengths, known.low, laws);
  const Variables high = traffic_over(lengths, known.high, laws);
  const Variables likely = traffic_over(lengths, known.likely, laws);
  const bool takes_both_algorithms =
      likely.at("addressed") > 0 && likely.at("addressed") < likely.at("H");
  Scenarios sums;
  for (const auto& [name, sum] : likely) {
    const auto [least, most] = std::minmax({low.at(name), sum, high.at(name)});
    const double factor = takes_both_algorithms ? 1 + spreading_error : 1;
    sums.set(name, {sum, {least / factor, most * factor}});
  }
  return sums;
}

}  // namespace

Variables amounts_of(std::span<const StepClass> steps, const std::string& collective) {
  Variables sums;
  for (const char* name : amount_names) sums[name] = 0;
  double sending = 0;
  double sharing = 0;
  for (const StepClass& each : steps) {
    const auto amounts = {std::pair("S", 1.0),
                          {"W", each.w},
                          {"H", each.h},
                          {"compute", each.compute_seconds},
                          {"bytes", each.bytes},
                          {"requests", each.requests},
                          {"kept", each.kept},
                          {"addressed", each.addressed.h},
                          {"volume", each.addressed.volume},
                          {"members", each.members},
                          {"span", each.span},
                          {"partners", each.addressed.partners},
                          {"shared", each.shared_bytes},
                          {"sharers", each.sharers}};
    for (const auto& [name, amount] : amounts) sums[name] += each.count * amount;
    sums["largest"] = std::max(sums["largest"], each.addressed.h);
    sending += each.addressed.h > 0 ? each.count : 0;
    sharing += each.shared_bytes > 0 ? each.count : 0;
  }
  for (const auto& [calls, value_bytes] : calls_by_class(steps, collective)) {
    sums["calls"] += calls;
    sums["value"] += calls * value_bytes;
  }
  const auto counts = {
      std::pair("members", sums["S"]), {"span", sums["S"]}, {"value", sums["calls"]},
      {"partners", sending},           {"shared", sharing}, {"sharers", sharing}};
  for (const auto& [name, count] : counts) sums[name] = count > 0 ? sums[name] / count : 0;
  return sums;
}

Variables amounts_of(std::span<const GpuLoad> loads, std::size_t place) {
  Variables most;
  for (const char* name : operation_amount_names) most[name] = 0;
  for (const GpuLoad& load : loads) {
    Variables sums;
    for (const auto& [own_place, count, launch] : load) {
      if (own_place != place) continue;
      sums["count"] += count;
      sums["items"] += count * launch.items[0] * launch.items[1] * launch.items[2];
      sums["flops"] += count * launch.flops;
      sums["bytes"] += count * launch.bytes;
    }
    for (const auto& [name, sum] : sums) most[name] = std::max(most[name], sum);
  }
  return most;
}

void scale_to(std::vector<StepClass>& steps, double StepClass::* figure, double sum) {
  double present = 0;
  double count = 0;
  for (const StepClass& each : steps) {
    present += each.count * each.*figure;
    count += each.count;
  }
  for (StepClass& each : steps)
    each.*figure = present > 0 ? each.*figure * sum / present : sum / count;
}

Variables observed_amounts(const Model& model, const RunSummary& run, std::size_t part) {
  std::vector<StepClass> all = run.parts[part].steps;
  if (const std::optional<Rates>& rates = model.timing.rates) {
    const CoreSpeed common{rates->r, rates->bandwidth.rate_at(model.timing.set_bytes)};
    const CoreSpeed own{rates->r, rates->bandwidth.rate_at(run.timing.set_bytes)};
    for (StepClass& steps : all)
      steps.compute_seconds = common.rescale(steps.compute_seconds, steps.bytes, own);
  }
  for (StepClass& steps : all)
    steps.compute_seconds *= run.timing.busy_threads / model.timing.busy_threads;
  return amounts_of(all, model.parts[part].collective);
}

void Scenarios::set(const std::string& name, const Estimate& estimate) {
  low[name] = estimate.interval.low;
  likely[name] = estimate.value;
  high[name] = estimate.interval.high;
}

Estimate Scenarios::of(const std::string& name) const {
  return {likely.at(name), {low.at(name), high.at(name)}};
}

double distance_between(const Model& model, const Variables& one, const Variables& other) {
  double sum = 0;
  for (const auto& [name, range] : model.ranges)
    sum += std::abs(std::log(one.at(name) / other.at(name)));
  return sum;
}

ModelPoint::ModelPoint(const Model& model, Variables variables)
    : model_(model), variables_(std::move(variables)) {
  for (const RunSummary& run : model.runs) {
    if (run_ == nullptr && distance_between(model, run.variables, variables_) < 1e-12) run_ = &run;
  }
  for (const auto& [name, range] : model.ranges) {
    const double value = variables_.at(name);
    const double beyond = std::max(value / range.high, range.low / value);
    if (beyond > 1) reach_ += std::log(beyond) / last_step_of(model, name, range.high);
  }
}

const RunSummary* ModelPoint::nearest_run_with(std::size_t part) const {
  if (run_ != nullptr) return run_;
  const RunSummary* nearest = nullptr;
  double least = HUGE_VAL;
  for (const RunSummary& run : model_.runs) {
    if (run.parts[part].steps.empty()) continue;
    // A run on one rank shows no traffic.
    const double distance = distance_between(model_, run.variables, variables_) +
                            (run.variables.at("p") == 1 ? 100 : 0);
    if (distance < least) std::tie(least, nearest) = std::pair(distance, &run);
  }
  return nearest;
}

std::vector<ValueLength> ModelPoint::mixed_value_lengths(std::size_t part) const {
  const ModelPart& own = model_.parts[part];
  const RunSummary* nearest = nearest_run_with(part);
  if (nearest == nullptr || !own.laws.contains("value")) return {};
  std::vector<ValueLength> lengths =
      spread_value_lengths(nearest->parts[part].steps, own.collective);
  if (are_alike(lengths)) lengths.clear();
  return lengths;
}

double ModelPoint::on_fewer_ranks(const Formula& formula, Variables variables) const {
  const auto ranks = model_.ranges.find("p");
  const double p = variables.at("p");
  if (ranks == model_.ranges.end() || p >= ranks->second.low) return 0;
  const auto on = [&](double count) {
    variables["p"] = count;
    return formula(variables);
  };
  const double value = on(p);
  const bool stops_rising = value == on(ranks->second.low) && value > on(ranks->second.high);
  return stops_rising ? value * ranks->second.low / p : 0;
}

Estimate ModelPoint::estimate(const Law& law, const Scenarios& known, std::string_view name) const {
  const bool uses_doubtful = known.low != known.high;
  const auto at = [](const Formula& formula, const Variables& variables) {
    return std::max(0.0, formula(variables));
  };
  Estimate estimate = Estimate::exactly(at(law.formula, known.likely));
  const auto include = [&](const Formula& formula) {
    for (const Variables* variables : {&known.likely, &known.low, &known.high}) {
      const double value = at(formula, *variables);
      estimate.interval = {std::min(estimate.interval.low, value),
                           std::max(estimate.interval.high, value)};
      if (!uses_doubtful) break;
    }
  };
  include(law.formula);
  for (const Formula& rival : law.rivals) include(rival);
  estimate.interval.high =
      std::max(estimate.interval.high, on_fewer_ranks(law.formula, known.likely));
  // The errors of successive steps beyond the runs add up as in a random walk.
  const bool is_time = name == "compute";
  const double reach = is_time ? std::min(reach_, furthest_reach_of_noise) : reach_;
  const double error =
      std::hypot(law.error, std::min(hidden_growth, 3 * law.error) * std::sqrt(reach));
  const double factor = std::min(std::exp(error * std::sqrt(1 + reach)), widest_factor_of(name));
  Interval& interval = estimate.interval;
  interval = {std::min(interval.low, estimate.value / factor),
              std::max(interval.high, estimate.value * factor)};
  if (is_time && estimate.value > 0 && !model_.runs.empty())
    interval.high = estimate.value * std::exp(std::hypot(std::log(interval.high / estimate.value),
                                                         hidden_slowdown * reach));
  return estimate;
}

Scenarios ModelPoint::amounts(std::size_t part) const {
  const ModelPart& own = model_.parts[part];
  if (run_ != nullptr) {
    const Variables seen = amounts_of(run_->parts[part].steps, own.collective);
    return {seen, seen, seen};
  }
  const double p = variables_.at("p");
  Scenarios known{variables_, variables_, variables_};
  Scenarios amounts;
  const std::vector<ValueLength> lengths = mixed_value_lengths(part);
  Scenarios by_length;
  for (std::size_t i = 0; i < amount_names.size(); ++i) {
    const std::string name = amount_names[i];
    const auto law = own.laws.find(name);
    Estimate amount = law == own.laws.end() ? Estimate{} : estimate(law->second, known, name);
    if (name == "S" && !lengths.empty()) by_length = traffic_between(lengths, known, own.laws);
    if (by_length.likely.contains(name)) amount = by_length.of(name);
    if (name == "members")
      amount = Estimate::exactly(law == own.laws.end() ? p : std::clamp(amount.value, 1.0, p));
    if (name == "addressed" && !own.laws.contains("shared")) amount = amounts.of("H");
    if ((name == "H" || name == "addressed") && amounts.likely.at("members") == 1) amount = {};
    amounts.set(name, amount);
    // A parameter of the same name comes first, as it did before "bytes" could be used.
    if (i < usable_amount_count && !variables_.contains(name)) known.set(name, amount);
  }
  if (model_.timing.is_from_mpi_calls && !own.laws.contains("bytes"))
    amounts.set("bytes", sampled_bytes(part, amounts));
  return amounts;
}

Estimate ModelPoint::sampled_bytes(std::size_t part, const Scenarios& amounts) const {
  const RunSummary* nearest = nullptr;
  double least = HUGE_VAL;
  for (const RunSummary& run : model_.runs) {
    const Variables seen = amounts_of(run.parts[part].steps, "");
    const double distance = distance_between(model_, run.variables, variables_);
    // The stretches of a small run are too short to be sampled, which does not make them free.
    if (seen.at("bytes") > 0 && seen.at("compute") > 0 && distance < least)
      std::tie(least, nearest) = std::pair(distance, &run);
  }
  const Estimate seconds = amounts.of("compute");
  if (nearest != nullptr) {
    const Variables seen = observed_amounts(model_, *nearest, part);
    return seconds * (seen.at("bytes") / seen.at("compute"));
  }
  // A stretch that recurs, and is this long, would have been. It may be all memory traffic.
  const double count = amounts.likely.at("S");
  const std::optional<Rates>& rates = model_.timing.rates;
  if (!rates || count < least_repeats_to_sample || seconds.value < count * seconds_to_sample)
    return {};
  return {0, {0, seconds.interval.high * rates->bandwidth.rate_at(model_.timing.set_bytes)}};
}

Scenarios ModelPoint::operation_amounts(std::size_t part, std::size_t place,
                                        const Estimate& supersteps) const {
  const std::map<std::string, Law>& laws = model_.parts[part].gpu[place].laws;
  Scenarios known{variables_, variables_, variables_};
  Scenarios amounts;
  const auto set = [&](const std::string& name, const Estimate& amount) {
    amounts.set(name, amount);
    if (!variables_.contains(name)) known.set(name, amount);
  };
  set("S", supersteps);
  if (run_ != nullptr) {
    for (const auto& [name, seen] : amounts_of(run_->parts[part].gpu_loads, place))
      set(name, Estimate::exactly(seen));
    return amounts;
  }
  for (const char* name : operation_amount_names) {
    const auto law = laws.find(name);
    set(name, law == laws.end() ? Estimate{} : estimate(law->second, known, name));
  }
  return amounts;
}

Scenarios ModelPoint::memory() const {
  Scenarios sizes;
  for (const char* name : memory_names) {
    const auto law = model_.memory.find(name);
    if (run_ != nullptr && run_->memory.contains(name)) {
      sizes.set(name, Estimate::exactly(run_->memory.at(name)));
    } else if (law == model_.memory.end()) {
      sizes.set(name, {});
    } else {
      sizes.set(name, estimate(law->second, {variables_, variables_, variables_}, name));
    }
  }
  return sizes;
}

}  // namespace bsp::detail
