#include "cost/fit/value_lengths.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/collective_thresholds.hpp"

namespace bsp::detail {
namespace {

constexpr int slices_of_a_class = 64;

/// The amount by whose binary order the supersteps were put into their class.
double class_size_of(const StepClass& steps) {
  return steps.shared_bytes > 0 ? steps.shared_bytes : steps.addressed.h;
}

/// How far the sizes in a class may lie to either side of their mean, as a fraction of it, if they
/// are spread evenly.
double half_width_of(const StepClass& steps) {
  const double size = class_size_of(steps);
  if (size <= 0) return 0;
  const double lowest = std::exp2(std::ilogb(size));
  return std::min(size - lowest, (2 * lowest) - size) / size;
}

std::vector<ValueLength> relative_lengths(std::span<const CallClass> classes) {
  double calls = 0;
  double bytes = 0;
  for (const CallClass& each : classes) {
    calls += each.calls;
    bytes += each.calls * each.value_bytes;
  }
  std::vector<ValueLength> lengths;
  if (bytes == 0) return lengths;
  for (const CallClass& each : classes)
    lengths.push_back({each.calls / calls, each.value_bytes * calls / bytes});
  return lengths;
}

}  // namespace

std::vector<CallClass> calls_by_class(std::span<const StepClass> steps,
                                      const std::string& collective) {
  std::vector<CallClass> classes;
  if (collective != "broadcast" && !collective.ends_with("_scan") &&
      !collective.ends_with("reduce"))
    return classes;
  // In the second superstep of these, every member shares its block of the result.
  const bool joins_blocks =
      collective == "broadcast" ||
      (collective == "all_reduce" &&
       std::ranges::any_of(steps, [](const StepClass& each) { return each.addressed.h > 0; }));
  for (const StepClass& each : steps) {
    const bool is_join =
        joins_blocks && each.sharers > 1 && !each.are_shares_reduced && each.members > 2;
    if (each.shared_bytes > 0 && each.addressed.h == 0 && !is_join) {
      classes.push_back({each.count, each.shared_bytes});
    } else if (each.members > 2 && each.h > 0) {
      classes.push_back({each.count / 2, 8 * each.h * each.members / (each.members - 1)});
    } else {
      classes.push_back({each.count, 8 * each.h});
    }
  }
  return classes;
}

std::vector<ValueLength> value_lengths(std::span<const StepClass> steps,
                                       const std::string& collective) {
  return relative_lengths(calls_by_class(steps, collective));
}

std::vector<ValueLength> spread_value_lengths(std::span<const StepClass> steps,
                                              const std::string& collective) {
  const std::vector<CallClass> classes = calls_by_class(steps, collective);
  std::vector<CallClass> slices;
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const CallClass& own = classes[i];
    const bool has_neighbour = std::ranges::any_of(classes, [&](const CallClass& other) {
      const double factor = std::abs(std::log2(other.value_bytes / own.value_bytes));
      return factor > 0.1 && factor < 1.5;
    });
    const int count = has_neighbour && own.calls > 1 ? slices_of_a_class : 1;
    for (int slice = 0; slice < count; ++slice) {
      const double offset = ((2.0 * slice) + 1 - count) / count * half_width_of(steps[i]);
      slices.push_back({own.calls / count, own.value_bytes * (1 + offset)});
    }
  }
  return relative_lengths(slices);
}

bool are_alike(std::span<const ValueLength> lengths) {
  return std::ranges::all_of(
      lengths, [](const ValueLength& length) { return std::abs(length.ratio - 1) < 0.05; });
}

std::vector<Variables> amounts_by_length(std::span<const ValueLength> lengths,
                                         const Variables& amounts,
                                         const std::map<std::string, Law>& laws) {
  static_assert(std::has_single_bit(two_stage_bytes), "an order must hold only one algorithm");
  std::map<int, ValueLength> orders;
  for (const ValueLength& length : lengths) {
    ValueLength& order = orders[std::ilogb(length.ratio * amounts.at("value"))];
    order.share += length.share;
    order.ratio = std::lerp(order.ratio, length.ratio, length.share / order.share);
  }
  std::vector<Variables> all;
  for (const auto& [exponent, order] : orders) {
    Variables& own = all.emplace_back(amounts);
    own["value"] *= order.ratio;
    for (const char* name : {"calls", "W", "bytes", "compute", "requests", "kept"})
      own[name] *= order.share;
    for (const char* name : {"S", "H", "shared", "addressed"}) {
      const auto law = laws.find(name);
      own[name] = law == laws.end() ? 0 : std::max(0.0, law->second.formula(own));
    }
  }
  return all;
}

Variables traffic_over(std::span<const ValueLength> lengths, const Variables& amounts,
                       const std::map<std::string, Law>& laws) {
  Variables sums{{"S", 0}, {"H", 0}, {"addressed", 0}};
  for (const Variables& own : amounts_by_length(lengths, amounts, laws)) {
    for (auto& [name, sum] : sums) sum += own.at(name);
  }
  return sums;
}

}  // namespace bsp::detail
