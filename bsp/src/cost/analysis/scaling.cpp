#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <bsp/core/error.hpp>
#include <bsp/cost/scaling.hpp>

namespace bsp {
namespace {

/// Removes the characters of numbers, so that warnings which differ only in those compare equal.
std::string gist_of(std::string warning) {
  std::erase_if(warning,
                [](char c) { return (c >= '0' && c <= '9') || c == '.' || c == '+' || c == 'e'; });
  return warning;
}

using RowFilter = bool (*)(const ScalingRow&);

bool is_timed(const ScalingRow& row) {
  return row.prediction.known_seconds().has_value();
}
bool may_fit(const ScalingRow& row) {
  return row.memory_fit != MemoryFit::exceeds;
}
bool surely_fits(const ScalingRow& row) {
  return row.surely_fits();
}

/// The time with compute at the high end of the interval and the rest at the low one, for a `tilt`
/// of 1, and the reverse for -1.
double tilted_seconds(const Prediction& prediction, double tilt) {
  const Interval range = prediction.interval.value_or(prediction.figures().seconds.interval);
  const double factor = range.low > 0 ? std::pow(range.high / range.low, tilt / 2) : 1;
  return (prediction.compute_seconds * factor) +
         ((prediction.predicted_seconds - prediction.compute_seconds) / factor);
}

/// The best of the eligible rows that `may_be_chosen`. The others count only as the cheapest, since
/// a row is not efficient merely because the times of all cheaper ones are unknown.
std::optional<std::size_t> choose(const Scaling& scaling, RowFilter is_eligible,
                                  RowFilter may_be_chosen = is_timed, double tilt = 0) {
  const auto seconds = [&](std::size_t place) {
    return tilted_seconds(scaling.rows[place].prediction, tilt);
  };
  const auto price = [&](std::size_t place) {
    const ScalingRow& row = scaling.rows[place];
    return row.nodes * seconds(place) / (scaling.is_weak ? row.prediction.p : 1);
  };
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < scaling.rows.size(); ++place) {
    if (is_eligible(scaling.rows[place])) places.push_back(place);
  }
  // More nodes are hardly cheaper, so beyond the last that may be chosen a low price is noise.
  while (!places.empty() && !may_be_chosen(scaling.rows[places.back()])) places.pop_back();
  if (places.empty()) return std::nullopt;
  const double least_price = price(std::ranges::min(places, {}, price));
  std::erase_if(places, [&](std::size_t place) {
    return Scaling::least_efficiency * price(place) > least_price ||
           !may_be_chosen(scaling.rows[place]);
  });
  if (places.empty()) return std::nullopt;
  return scaling.is_weak ? places.back() : std::ranges::min(places, {}, seconds);
}

std::optional<ScalingLimit> find_limit(const Scaling& scaling, std::size_t efficient) {
  std::size_t beyond = efficient + 1;
  while (beyond < scaling.rows.size() && !is_timed(scaling.rows[beyond])) ++beyond;
  if (beyond == scaling.rows.size()) return std::nullopt;
  std::map<std::tuple<Bound, std::string, std::string>, double> growths;
  for (const std::size_t place : {efficient, beyond}) {
    const Prediction& prediction = scaling.rows[place].prediction;
    const double weight = (place == beyond ? 1.0 : -1.0) * (scaling.is_weak ? 1 : prediction.p);
    for (const auto& [steps, cost] : prediction.rows) {
      growths[{Bound::work, steps.phase, steps.label}] += weight * cost.compute_seconds;
      growths[{Bound::communication, steps.phase, steps.label}] +=
          weight * cost.communication_seconds;
      growths[{Bound::latency, steps.phase, steps.label}] += weight * cost.latency_seconds;
    }
  }
  if (growths.empty()) return std::nullopt;
  const auto& [cause, phase, label] =
      std::ranges::max_element(growths, {}, [](const auto& item) { return item.second; })->first;
  return ScalingLimit{beyond, cause, phase, label};
}

void recommend(Scaling& scaling) {
  scaling.recommended = choose(scaling, surely_fits);
  scaling.efficient = choose(scaling, may_fit);
  for (std::size_t place = 0; place < scaling.rows.size(); ++place) {
    const ScalingRow& row = scaling.rows[place];
    if (may_fit(row) && is_timed(row) &&
        (!scaling.fastest || row.prediction.predicted_seconds <
                                 scaling.rows[*scaling.fastest].prediction.predicted_seconds))
      scaling.fastest = place;
  }
  if (const auto chosen = scaling.recommended ? scaling.recommended : scaling.efficient)
    scaling.limit = find_limit(scaling, *chosen);
  if (!scaling.recommended) return;
  const auto nodes_at = [&](double tilt) -> double {
    return scaling.rows[choose(scaling, surely_fits, surely_fits, tilt).value_or(0)].nodes;
  };
  std::tie(scaling.recommended_nodes.low, scaling.recommended_nodes.high) =
      std::minmax<double>({nodes_at(-1), nodes_at(0), nodes_at(1),
                           static_cast<double>(scaling.rows[*scaling.recommended].nodes)});
}

MemoryFit fit_in_both(MemoryFit one, MemoryFit other) {
  if (one == MemoryFit::exceeds || other == MemoryFit::exceeds) return MemoryFit::exceeds;
  return one == other ? one : MemoryFit::unknown;
}

}  // namespace

std::size_t Scaling::described() const {
  if (const auto chosen = recommended ? recommended : efficient) return *chosen;
  const auto fits = std::ranges::find_if(rows, [](const ScalingRow& row) {
    const std::optional<GpuPrediction>& gpu = row.prediction.gpu;
    return gpu && row.memory_fit != MemoryFit::exceeds &&
           (gpu->gpu.memory_bytes == 0 || gpu->memory.value <= gpu->gpu.memory_bytes);
  });
  return std::min<std::size_t>(fits - rows.begin(), rows.size() - 1);
}

Scaling compare_rank_counts(std::vector<Prediction> predictions, int ranks_per_node,
                            bool is_weak_scaling) {
  if (ranks_per_node < 1) throw UsageError("compare_rank_counts needs at least 1 rank a node");
  Scaling scaling;
  scaling.is_weak = is_weak_scaling;
  scaling.ranks_per_node = ranks_per_node;
  for (Prediction& each : predictions) scaling.rows.push_back({std::move(each)});
  const auto base = std::ranges::find_if(scaling.rows, is_timed);
  for (ScalingRow& row : scaling.rows) {
    const Prediction& prediction = row.prediction;
    const Prediction& first = base == scaling.rows.end() ? prediction : base->prediction;
    const double gain = prediction.predicted_seconds > 0
                            ? first.predicted_seconds / prediction.predicted_seconds
                            : 1;
    row.nodes = ((prediction.p - 1) / ranks_per_node) + 1;
    row.speedup = gain * (is_weak_scaling ? prediction.p : first.p);
    row.efficiency = row.speedup / prediction.p;
    row.node_hours = row.nodes * prediction.predicted_seconds / 3600;
    row.node_memory = prediction.memory_of(std::min(prediction.p, ranks_per_node));
    const std::optional<Node>& node = prediction.machine.node;
    row.memory_fit = row.node_fit = fit_of(row.node_memory, node ? node->memory_bytes : 0);
    if (prediction.gpu && prediction.has_gpu_work())
      row.memory_fit = fit_in_both(row.node_fit, prediction.gpu->memory_fit());
    for (const std::string& warning : prediction.warnings) {
      if (std::ranges::count(scaling.warnings, gist_of(warning), gist_of) == 0)
        scaling.warnings.push_back(warning);
    }
  }
  recommend(scaling);
  return scaling;
}

}  // namespace bsp
