#include <algorithm>
#include <cmath>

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

void choose(Scaling& scaling, bool is_weak_scaling) {
  const auto seconds = [&](std::size_t place) {
    return scaling.rows[place].prediction.predicted_seconds;
  };
  const auto price = [&](const ScalingRow& row) {
    return row.node_hours / (is_weak_scaling ? row.prediction.p : 1);
  };
  double least_price = HUGE_VAL;
  for (const ScalingRow& row : scaling.rows) {
    if (row.fits_in_memory) least_price = std::min(least_price, price(row));
  }
  for (std::size_t place = 0; place < scaling.rows.size(); ++place) {
    const ScalingRow& row = scaling.rows[place];
    if (!row.fits_in_memory) continue;
    if (!scaling.fastest || seconds(place) < seconds(*scaling.fastest)) scaling.fastest = place;
    const bool gains =
        !scaling.recommended || is_weak_scaling || seconds(place) < seconds(*scaling.recommended);
    if (gains && Scaling::least_efficiency * price(row) <= least_price) scaling.recommended = place;
  }
}

}  // namespace

Scaling compare_rank_counts(std::vector<Prediction> predictions, int ranks_per_node,
                            bool is_weak_scaling) {
  if (ranks_per_node < 1) throw UsageError("compare_rank_counts needs at least 1 rank a node");
  Scaling scaling;
  scaling.is_weak = is_weak_scaling;
  scaling.ranks_per_node = ranks_per_node;
  for (Prediction& each : predictions) {
    ScalingRow& row = scaling.rows.emplace_back(ScalingRow{std::move(each)});
    const Prediction& prediction = row.prediction;
    const Prediction& first = scaling.rows[0].prediction;
    const double gain = prediction.predicted_seconds > 0
                            ? first.predicted_seconds / prediction.predicted_seconds
                            : 1;
    row.nodes = ((prediction.p - 1) / ranks_per_node) + 1;
    row.speedup = gain * (is_weak_scaling ? prediction.p : first.p);
    row.efficiency = row.speedup / prediction.p;
    row.node_hours = row.nodes * prediction.predicted_seconds / 3600;
    row.memory_bytes_per_node = prediction.memory_bytes * std::min(prediction.p, ranks_per_node);
    const double limit_bytes = prediction.machine.node ? prediction.machine.node->memory_bytes : 0;
    row.fits_in_memory = limit_bytes == 0 || row.memory_bytes_per_node <= limit_bytes;
    for (const std::string& warning : prediction.warnings) {
      if (std::ranges::count(scaling.warnings, gist_of(warning), gist_of) == 0)
        scaling.warnings.push_back(warning);
    }
  }
  choose(scaling, is_weak_scaling);
  return scaling;
}

}  // namespace bsp
