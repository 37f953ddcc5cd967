#include "cost/extrapolation/gpu_synthesis.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <bsp/core/error.hpp>

namespace bsp::detail {
namespace {

/// How many different values the runs' largest launches have of a figure.
template <class Figure>
std::size_t value_count(const Model& model, std::size_t part, std::size_t place, Figure figure) {
  std::set<double> values;
  for (const RunSummary& run : model.runs) {
    std::optional<double> largest;
    for (const GpuLoad& load : run.parts[part].gpu_loads) {
      for (const OperationClass& each : load) {
        if (each.place == place) largest = std::max(largest.value_or(0), figure(each.launch));
      }
    }
    if (largest) values.insert(*largest);
  }
  return values.size();
}

/// The least count for which `holds`, given that it then does for all larger ones.
template <class Predicate>
std::optional<double> least_count(Predicate holds) {
  constexpr double most = 0x1p24;
  double high = 1;
  while (!holds(high)) {
    high *= 2;
    if (high > most) return std::nullopt;
  }
  for (double low = std::floor(high / 2); high - low > 1;) {
    const double middle = std::floor((low + high) / 2);
    (holds(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace

GpuSynthesis::GpuSynthesis(const ModelPoint& point, std::size_t part, const Estimate& supersteps)
    : part_(point.model().parts[part]), is_alone_(point.variables().at("p") == 1) {
  const Model& model = point.model();
  if (const RunSummary* nearest = point.nearest_run_with(part))
    seen_loads_ = nearest->parts[part].gpu_loads;
  if (seen_loads_.empty()) seen_loads_.emplace_back();
  for (std::size_t place = 0; place < part_.gpu.size(); ++place) {
    const Launch& typical = part_.gpu[place].typical.launch;
    if (amounts_of(seen_loads_, place).at("count") == 0) {
      for (GpuLoad& load : seen_loads_) load.push_back({place, 1, typical});
    }
    Growth& growth = growths_.emplace_back(
        Growth{amounts_of(seen_loads_, place), point.operation_amounts(part, place, supersteps)});
    for (std::size_t axis = 0; axis < growth.grows.size(); ++axis) {
      const auto size = [&](const Launch& launch) { return launch.items.at(axis); };
      growth.grows.at(axis) =
          model.runs.empty() ? size(typical) > 1 : value_count(model, part, place, size) > 1;
    }
    if (std::ranges::count(growth.grows, true) == 0) growth.grows[0] = true;
    const auto items_of_a_thread = [](const Launch& launch) {
      return std::max(1.0, launch.tile[0] / launch.threads);
    };
    growth.has_growing_tile = value_count(model, part, place, items_of_a_thread) > 1;
  }
}

Launch GpuSynthesis::stretched(Launch launch, const Growth& growth, const Variables& amounts) {
  const auto carried = [&](double size, const char* name, const Variables& sums) {
    const double mean = sums.at(name) / sums.at("count");
    const double seen_mean = growth.seen.at(name) / growth.seen.at("count");
    return seen_mean > 0 ? size * (mean / seen_mean) : mean;
  };
  launch.flops = carried(launch.flops, "flops", amounts);
  launch.bytes = carried(launch.bytes, "bytes", amounts);

  // More items only ever fill the card better, which must not offset the doubt about the work.
  const Variables& likely = growth.amounts.likely.at("count") > 0 ? growth.amounts.likely : amounts;
  const double seen_items = launch.items[0] * launch.items[1] * launch.items[2];
  const double items = carried(seen_items, "items", likely);
  if (seen_items == 0 || items == 0) {
    launch.items = {std::round(items), 1, 1};
    return launch;
  }
  const double factor =
      std::pow(items / seen_items, 1 / static_cast<double>(std::ranges::count(growth.grows, true)));
  const double blocks = std::ceil(launch.items[0] / launch.tile[0]);
  for (std::size_t axis = 0; axis < launch.items.size(); ++axis) {
    double& size = launch.items.at(axis);
    size = std::max(1.0, std::round(growth.grows.at(axis) ? size * factor : size));
  }
  if (growth.has_growing_tile && launch.tile[0] > launch.threads && factor != 1)
    launch.tile[0] = std::max(launch.threads, std::ceil(launch.items[0] / blocks));
  return launch;
}

std::vector<std::vector<GpuOperation>> GpuSynthesis::loads(Variables Scenarios::* scenario) const {
  std::vector<std::vector<GpuOperation>> loads;
  for (const GpuLoad& seen : seen_loads_) {
    std::vector<GpuOperation>& load = loads.emplace_back();
    for (const auto& [place, count, launch] : seen) {
      const Growth& growth = growths_[place];
      const Variables& amounts = growth.amounts.*scenario;
      if (amounts.at("count") == 0 || (is_alone_ && part_.gpu[place].typical.is_message)) continue;
      GpuOperation& operation = load.emplace_back(part_.gpu[place].typical);
      operation.count = count * (amounts.at("count") / growth.seen.at("count"));
      operation.launch = stretched(launch, growth, amounts);
    }
  }
  return loads;
}

std::optional<Estimate> least_ranks_to_fit(const ModelPoint& point, double card_bytes) {
  const auto fits = [&](double p, Variables Scenarios::* scenario) {
    Variables variables = point.variables();
    variables["p"] = p;
    // A formula need not hold at a count that nobody has asked about.
    try {
      const Scenarios sizes = ModelPoint(point.model(), variables).memory();
      return (sizes.*scenario).at("device_memory") <= card_bytes;
    } catch (const UsageError&) {
      return false;
    }
  };
  const std::optional<double> sure =
      least_count([&](double p) { return fits(p, &Scenarios::high); });
  if (!sure) return std::nullopt;
  // Far below the rehearsed ranks the laws allow anything, but fewer ranks never need less.
  double too_few = std::floor(*sure / 2);
  while (too_few >= 1 && fits(too_few, &Scenarios::low)) too_few = std::floor(too_few / 2);
  const std::optional<double> perhaps =
      least_count([&](double p) { return p > too_few && fits(p, &Scenarios::low); });
  return Estimate{*sure, {perhaps.value_or(*sure), *sure}};
}

}  // namespace bsp::detail
