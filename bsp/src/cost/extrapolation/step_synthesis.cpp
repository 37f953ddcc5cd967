#include "cost/extrapolation/step_synthesis.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/collective_thresholds.hpp"
#include "cost/fit/traffic_pattern.hpp"

namespace bsp::detail {
namespace {

StepClass mean_step(const Variables& amounts, const ModelPart& part, double p) {
  const auto each = [&](const char* name) { return amounts.at(name) / amounts.at("S"); };
  const double members = std::round(amounts.at("members"));
  return {.count = amounts.at("S"),
          .method = part.method,
          .members = members,
          .span = std::clamp(std::round(amounts.at("span")), members, p),
          .w = each("W"),
          .bytes = each("bytes"),
          .compute_seconds = each("compute"),
          .h = each("H"),
          .requests = each("requests"),
          .addressed = {each("addressed"), each("volume"),
                        std::min(amounts.at("partners"), members - 1)},
          .shared_bytes = amounts.at("shared"),
          .sharers = std::clamp(amounts.at("sharers"), 1.0, members),
          .are_shares_reduced = part.are_shares_reduced,
          .kept = each("kept")};
}

/// The two supersteps of long broadcasts, reductions or scans whose mean is `both`, as a ledger has
/// them. The first deals out blocks of the value, and the second collects the results.
std::array<StepClass, 2> stages_of(StepClass both, const std::string& collective, bool is_mpi) {
  const double block_words = both.h / (both.members - 1);
  const bool is_direct = collective == "broadcast" && 8 * block_words >= rendezvous_part_bytes;
  both.count /= 2;
  if (!is_mpi) {
    both.method = is_direct ? Method::direct : Method::parts;
    both.kept = is_direct ? 0 : block_words;
  }
  StepClass first = both;
  StepClass second = both;
  for (const auto figure : {&StepClass::w, &StepClass::bytes, &StepClass::compute_seconds})
    first.*figure += std::exchange(second.*figure, 0);
  second.overlapped_w = second.overlapped_compute = 0;
  if (collective == "broadcast") first.addressed.volume = both.h;
  if (collective == "reduce") second.addressed.volume = both.h;
  if (!is_mpi && !is_direct && (collective == "broadcast" || collective == "all_reduce")) {
    second.addressed = {};
    second.kept = 0;
    second.shared_bytes = 8 * block_words;
    second.sharers = both.members;
    second.are_shares_reduced = false;
  }
  return {first, second};
}

/// Gives the addressed traffic this sum, and as nearly as may be this largest value, unless that is
/// 0. Raising the sizes to a power keeps their order, and keeps a geometric series of levels
/// geometric.
void stretch_traffic(std::vector<StepClass>& steps, double sum, double largest) {
  const double top = std::ranges::max(steps, {}, [](const StepClass& each) {
                       return each.addressed.h;
                     }).addressed.h;
  const auto sum_at = [&](double power) {
    double total = 0;
    for (const StepClass& each : steps)
      total += each.count * std::pow(each.addressed.h / top, power);
    return total;
  };
  Interval powers = largest > 0 ? Interval{0.25, 4} : Interval{1, 1};
  for (int halving = 0; halving < 30; ++halving) {
    const double middle = std::sqrt(powers.low * powers.high);
    (largest * sum_at(middle) > sum ? powers.low : powers.high) = middle;
  }
  const double factor = sum / sum_at(powers.low);
  for (StepClass& each : steps)
    each.addressed.h = factor * std::pow(each.addressed.h / top, powers.low);
}

/// A count of ranks, from 1 to all `members`, as the same part of the way to `new_members`.
double carried_count(double count, double members, double new_members) {
  return members > 1 ? 1 + ((count - 1) / (members - 1) * (new_members - 1)) : new_members;
}

double weighted_mean(std::span<const StepClass> steps, double StepClass::* figure,
                     double StepClass::* weight) {
  double sum = 0;
  double weights = 0;
  for (const StepClass& each : steps) {
    sum += each.count * each.*weight * each.*figure;
    weights += each.count * each.*weight;
  }
  return weights > 0 ? sum / weights : 0;
}

double message_words(const StepClass& steps) {
  return steps.addressed.h / std::max(steps.addressed.partners, 1.0);
}

}  // namespace

StepSynthesis::StepSynthesis(const ModelPoint& point, std::size_t part)
    : point_(point), part_(part), nearest_(point.nearest_run_with(part)) {}

std::vector<StepClass> StepSynthesis::steps(const Variables& amounts) const {
  if (point_.run() != nullptr) return point_.run()->parts[part_].steps;
  if (amounts.at("S") == 0) return {};
  const ModelPart& part = point_.model().parts[part_];
  if (nearest_ == nullptr) return {mean_step(amounts, part, point_.variables().at("p"))};
  if (const std::vector<ValueLength> lengths = point_.mixed_value_lengths(part_); !lengths.empty())
    return by_length(amounts, lengths);
  // A collective may follow its rule into an algorithm that the nearest run does not show.
  const auto is_long = [](const StepClass& steps) { return steps.addressed.h > 0; };
  if (part.laws.contains("value") &&
      (amounts.at("addressed") > 0 || std::ranges::any_of(nearest_->parts[part_].steps, is_long)))
    return by_length(amounts, std::array{ValueLength{1, 1}});
  return stretched(amounts);
}

std::vector<StepClass> StepSynthesis::stretched(const Variables& amounts) const {
  const double p = point_.variables().at("p");
  const ModelPart& part = point_.model().parts[part_];
  const std::vector<StepClass>& seen_steps = nearest_->parts[part_].steps;
  const Variables seen = amounts_of(seen_steps, part.collective);
  if (seen.at("addressed") == 0 && amounts.at("addressed") > 0)
    return {mean_step(amounts, part, p)};
  const auto growth = [&](const char* name) {
    return seen.at(name) > 0 ? amounts.at(name) / seen.at(name) : 1;
  };

  const double seen_p = nearest_->variables.at("p");
  std::vector<StepClass> steps = seen_steps;
  for (StepClass& each : steps) each.count *= growth("S");
  if (seen.at("addressed") > 0)
    stretch_traffic(steps, amounts.at("addressed"), amounts.at("largest"));
  for (const auto& [figure, name] : {std::pair(&StepClass::w, "W"),
                                     {&StepClass::bytes, "bytes"},
                                     {&StepClass::compute_seconds, "compute"},
                                     {&StepClass::h, "H"},
                                     {&StepClass::requests, "requests"},
                                     {&StepClass::kept, "kept"}})
    scale_to(steps, figure, amounts.at(name));
  for (std::size_t i = 0; i < steps.size(); ++i) {
    StepClass& each = steps[i];
    const StepClass& before = seen_steps[i];
    const bool is_world =
        before.members == seen_p && (seen.at("members") < seen_p || !part.laws.contains("members"));
    each.members =
        is_world ? p : std::clamp(std::round(before.members * growth("members")), 1.0, p);
    each.span =
        is_world ? p : std::clamp(std::round(before.span * growth("span")), each.members, p);
    each.shared_bytes *= growth("shared");
    each.sharers = carried_count(before.sharers, before.members, each.members);
    if (before.addressed.h == 0) continue;
    each.addressed.partners =
        std::min(before.addressed.partners * growth("partners"), each.members - 1);
    if (before.addressed.volume > 0)
      each.addressed.volume =
          each.addressed.h *
          carried_count(before.addressed.volume / before.addressed.h, before.members, each.members);
    each.method = method_for(each);
  }
  return steps;
}

std::vector<StepClass> StepSynthesis::by_length(Variables amounts,
                                                std::span<const ValueLength> lengths) const {
  const ModelPart& part = point_.model().parts[part_];
  amounts.insert(point_.variables().begin(), point_.variables().end());
  const std::vector<StepClass>& seen = nearest_->parts[part_].steps;
  const double overlapped_w = weighted_mean(seen, &StepClass::overlapped_w, &StepClass::w);
  const double overlapped_compute =
      weighted_mean(seen, &StepClass::overlapped_compute, &StepClass::compute_seconds);
  std::vector<StepClass> steps;
  for (const Variables& own : amounts_by_length(lengths, amounts, part.laws)) {
    if (own.at("S") == 0) continue;
    StepClass mean = mean_step(own, part, amounts.at("p"));
    mean.overlapped_w = overlapped_w;
    mean.overlapped_compute = overlapped_compute;
    if (mean.addressed.h == 0) {
      steps.push_back(mean);
    } else {
      std::ranges::copy(stages_of(mean, part.collective, point_.model().timing.is_from_mpi_calls),
                        std::back_inserter(steps));
    }
  }
  return steps;
}

Method StepSynthesis::method_for(const StepClass& steps) const {
  Method method = steps.method;
  double least = HUGE_VAL;
  for (const RunSummary& run : point_.model().runs) {
    for (const StepClass& other : run.parts[part_].steps) {
      // Size decides only whether a transfer is direct.
      if (other.method != steps.method && other.method != Method::direct &&
          steps.method != Method::direct)
        continue;
      const double distance = std::abs(std::log(message_words(other) / message_words(steps)));
      if (distance < least) std::tie(least, method) = std::pair(distance, other.method);
    }
  }
  return method;
}

std::optional<Locality> StepSynthesis::locality(const StepClass& steps, int ranks_per_node) const {
  if (nearest_ == nullptr || nearest_->parts[part_].traffic.bands.empty()) return std::nullopt;
  const ModelPart& part = point_.model().parts[part_];
  const PartSummary& seen = nearest_->parts[part_];
  const auto p = static_cast<int>(point_.variables().at("p"));
  const Layout layout =
      Layout::spanning(std::round(steps.members), std::round(steps.span), ranks_per_node);
  if (2 * steps.addressed.partners <= steps.members ||
      !is_uniform(seen.traffic, amounts_of(seen.steps, "").at("span"))) {
    return locality_at({seen.traffic, nearest_->variables.at("p"), part.topology}, p,
                       ranks_per_node)
        .in_superstep(steps.addressed, layout, ranks_per_node);
  }
  // All of a node's ranks send at once, whichever groups they are in. The root of a long broadcast
  // or reduction moves twice as much as the others, but in a superstep of its own.
  const bool has_root_step = part.collective == "broadcast" || part.collective == "reduce";
  const double sending = std::min(1.0, (has_root_step ? 2 : 1) * seen.traffic.evenness);
  Locality locality = Locality::spread_evenly(layout, 1);
  locality.link_load = std::max(1.0, std::min(p, ranks_per_node) * sending);
  locality.balanced_link_load = layout.per_node;
  return locality.in_superstep(steps.addressed, layout, ranks_per_node);
}

}  // namespace bsp::detail
