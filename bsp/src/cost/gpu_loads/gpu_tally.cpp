#include "cost/gpu_loads/gpu_tally.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cost/pricing/gpu_target.hpp"

namespace bsp::detail {
namespace {

using Operations = std::vector<GpuOperation>;

/// Bounds the work for each superstep, and the size of a model.
constexpr std::size_t most_loads = 32;

/// The time on a card with round figures, on which any block of a real card starts.
double nominal_seconds(const Operations& operations) {
  static const Gpu nominal{.name = "any GPU",
                           .sms = 100,
                           .shared_bytes = std::numeric_limits<int>::max(),
                           .fp64 = 1e13,
                           .fp32 = 2e13,
                           .bandwidth = 1.5e12,
                           .h2d_bandwidth = 2.5e10,
                           .d2h_bandwidth = 2.5e10,
                           .alpha_seconds = 1e-5,
                           .launch_seconds = 5e-6};
  double seconds = 0;
  for (const GpuOperation& operation : operations) seconds += cost_on(nominal, operation).seconds();
  return seconds;
}

/// The figures of a launch that are averaged within a class.
std::array<double*, 10> sizes_of(Launch& launch) {
  auto& [x, y, z] = launch.items;
  auto& [tile_x, tile_y, tile_z] = launch.tile;
  return {&launch.flops,
          &launch.bytes,
          &x,
          &y,
          &z,
          &tile_x,
          &tile_y,
          &tile_z,
          &launch.stride,
          &launch.branch_efficiency};
}

/// Sizes that differ by more than a fifth have different orders.
double order_of(double amount) {
  return std::floor(4 * std::log2(1 + amount));
}

template <class Classes>
void add_classes(Classes& sum, const Classes& other) {
  for (auto [key, operation] : other) {
    const auto [place, is_new] = sum.try_emplace(key, operation);
    if (is_new) continue;
    place->second.count += operation.count;
    const auto terms = sizes_of(operation.launch);
    for (std::size_t i = 0; double* size : sizes_of(place->second.launch)) *size += *terms.at(i++);
  }
}

/// The count, the flops and the bytes of each name.
using Amounts = std::map<OperationName, std::array<double, 3>>;

Amounts amounts_by_name(const Operations& operations) {
  Amounts amounts;
  for (const GpuOperation& operation : operations) {
    auto& [count, flops, bytes] = amounts[name_of(operation)];
    count += operation.count;
    flops += operation.count * operation.launch.flops;
    bytes += operation.count * operation.launch.bytes;
  }
  return amounts;
}

bool covers(const Amounts& more, const Amounts& less) {
  return std::ranges::all_of(less, [&](const auto& item) {
    const auto found = more.find(item.first);
    return found != more.end() &&
           std::ranges::equal(found->second, item.second, std::greater_equal{});
  });
}

std::vector<Operations> without_covered(std::vector<Operations> all) {
  std::vector<std::pair<double, std::size_t>> order;
  order.reserve(all.size());
  for (const Operations& load : all) order.emplace_back(-nominal_seconds(load), order.size());
  std::ranges::sort(order);
  std::vector<Operations> kept;
  std::vector<Amounts> kept_amounts;
  for (const auto& [weight, place] : order) {
    Amounts amounts = amounts_by_name(all[place]);
    if (amounts.empty() || kept.size() == most_loads ||
        std::ranges::any_of(kept_amounts,
                            [&](const Amounts& more) { return covers(more, amounts); }))
      continue;
    kept.push_back(std::move(all[place]));
    kept_amounts.push_back(std::move(amounts));
  }
  return kept;
}

}  // namespace

OperationName name_of(const GpuOperation& operation) {
  return {operation.kernel, operation.kind, operation.is_message, operation.is_overlapped,
          operation.launch.element_bytes < 8};
}

GpuTally::Classes GpuTally::classes_of(const Superstep& step, const GpuWork& work) {
  Classes classes;
  const bool overlaps = can_overlap(step, work);
  for (GpuOperation operation : work.operations) {
    operation.is_overlapped &= overlaps && !operation.is_message;
    operation.count *= static_cast<double>(step.count);
    operation.seconds.reset();
    Launch& launch = operation.launch;
    const ClassKey key{
        name_of(operation),
        {order_of(launch.flops), order_of(launch.bytes), order_of(launch.items[0]),
         order_of(launch.items[1]), order_of(launch.stride), order_of(launch.shared_bytes),
         launch.threads, launch.registers, launch.element_bytes}};
    for (double* size : sizes_of(launch)) *size *= operation.count;
    add_classes(classes, Classes{{key, operation}});
  }
  return classes;
}

void GpuTally::GroupSums::add(const GroupSums& other) {
  supersteps += other.supersteps;
  for (const auto& item : other.of_richest) {
    if (of_richest.size() < most_loads) of_richest.try_emplace(item.first, of_slowest);
  }
  for (auto& [name, classes] : of_richest) {
    const auto found = other.of_richest.find(name);
    add_classes(classes, found == other.of_richest.end() ? other.of_slowest : found->second);
  }
  add_classes(of_slowest, other.of_slowest);
}

void GpuTally::add(const Superstep& step) {
  GroupSums own{static_cast<double>(step.count), {}, {}};
  std::vector<double> seconds;
  // The flops and bytes of a name, with the nominal time to break ties, and the place in step.gpu.
  std::map<OperationName, std::tuple<double, double, std::size_t>> richest;
  for (const GpuWork& work : step.gpu) {
    const std::size_t place = seconds.size();
    seconds.push_back(nominal_seconds(work.operations));
    for (const auto& [name, amounts] : amounts_by_name(work.operations))
      richest[name] = std::max(richest[name], {amounts[1] + amounts[2], seconds.back(), place});
  }
  if (!seconds.empty()) {
    const std::size_t slowest = std::ranges::max_element(seconds) - seconds.begin();
    own.of_slowest = classes_of(step, step.gpu[slowest]);
    for (const auto& [name, most] : richest) {
      if (const std::size_t place = std::get<2>(most); place != slowest)
        own.of_richest[name] = classes_of(step, step.gpu[place]);
    }
  }
  groups_[step.rank_at(0)].add(own);
}

void GpuTally::add(const GpuTally& other) {
  for (const auto& [first_rank, sums] : other.groups_) groups_[first_rank].add(sums);
}

std::vector<Operations> GpuTally::loads(double supersteps) const {
  // A critical path that goes from group to group has more supersteps than any one of them.
  double most_supersteps = 0;
  for (const auto& item : groups_)
    most_supersteps = std::max(most_supersteps, item.second.supersteps);
  std::vector<Operations> all;
  const auto add_load = [&](const Classes& classes) {
    Operations& load = all.emplace_back();
    for (const auto& item : classes) {
      GpuOperation& operation = load.emplace_back(item.second);
      for (double* size : sizes_of(operation.launch)) *size /= operation.count;
      operation.count *= supersteps / most_supersteps;
    }
  };
  if (supersteps == 0) return all;
  for (const auto& [first_rank, sums] : groups_) {
    add_load(sums.of_slowest);
    for (const auto& item : sums.of_richest) add_load(item.second);
  }
  return without_covered(std::move(all));
}

}  // namespace bsp::detail
