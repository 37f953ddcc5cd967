#include "cost/fit/traffic_pattern.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "cost/laws/process_grid.hpp"

namespace bsp::detail {
namespace {

using Band = TrafficPattern::Band;

constexpr std::size_t most_bands = 32;

/// The differences in rank between neighbours along each axis, from the fastest on, and then p.
std::vector<double> strides_of(Topology topology, double p) {
  using enum Topology;
  std::vector<int> extents{static_cast<int>(p)};
  if (topology != line && topology != global)
    extents = grid_extents(p, topology == grid_2d || topology == reversed_grid_2d ? 2 : 3);
  if (topology == grid_2d || topology == grid_3d) std::ranges::reverse(extents);
  std::vector<double> strides{1};
  for (const int extent : extents) strides.push_back(strides.back() * extent);
  return strides;
}

/// Carries distances from one rank count to another.
class DistanceMap {
 public:
  struct Image {
    double distance;
    /// Sender and receiver lie in one of the blocks of this many ranks that p falls into.
    double block;
  };

  DistanceMap(Topology topology, double from_p, double to_p)
      : topology_(topology), from_(strides_of(topology, from_p)), to_(strides_of(topology, to_p)) {}

  [[nodiscard]] Image operator()(double distance) const {
    const double from_p = from_.back();
    const double to_p = to_.back();
    if (topology_ == Topology::line) {
      // A distance of nearly p is a short one around the ring.
      const double image = 2 * distance <= from_p ? distance : to_p - (from_p - distance);
      return {std::clamp(image, 1.0, std::max(1.0, to_p - 1)), to_p};
    }
    std::size_t axis = 0;
    while (axis + 2 < from_.size() && distance >= from_[axis + 1]) ++axis;
    // One step along the axis stays one step, and so does one around its ends.
    const double last = from_[axis + 1] - from_[axis];
    const double new_last = std::max(to_[axis + 1] - to_[axis], to_[axis]);
    if (distance > last)
      return {std::max(1.0, to_[axis + 1] - (from_[axis + 1] - distance)), to_[axis + 1]};
    const double along = last > from_[axis] ? (distance - from_[axis]) / (last - from_[axis]) : 0;
    return {std::lerp(to_[axis], new_last, along), to_[axis + 1]};
  }

 private:
  Topology topology_;
  std::vector<double> from_;
  std::vector<double> to_;
};

/// The earth mover's distance between the bytes of two patterns, over the logarithm of distance.
double mismatch(const TrafficPattern& carried, const DistanceMap& map, const TrafficPattern& seen) {
  std::map<double, double> surplus;
  for (const Band& band : carried.bands)
    surplus[std::log(map(band.distance).distance)] += band.bytes;
  for (const Band& band : seen.bands) surplus[std::log(band.distance)] -= band.bytes;
  double sum = 0;
  double load = 0;
  double position = 0;
  for (const auto& [next, bytes] : surplus) {
    sum += std::abs(load) * (next - std::exchange(position, next));
    load += bytes;
  }
  return sum;
}

/// The fraction of the pairs of ranks at that distance in a block that a node's edge parts.
double parted_fraction(const DistanceMap::Image& image, int ranks_per_node) {
  if (image.distance >= ranks_per_node) return 1;
  const double aligned = std::gcd(static_cast<int>(image.block), ranks_per_node);
  return std::min(1.0, image.distance / ranks_per_node * (image.block - aligned) /
                           std::max(1.0, image.block - image.distance));
}

/// Merges the two neighbours for which that moves the fewest bytes the shortest way.
void merge_nearest(std::vector<Band>& bands) {
  const auto loss = [&](std::size_t i) {
    return std::min(bands[i].bytes + bands[i].messages,
                    bands[i + 1].bytes + bands[i + 1].messages) *
           std::log(bands[i + 1].distance / bands[i].distance);
  };
  std::size_t least = 0;
  for (std::size_t i = 1; i + 1 < bands.size(); ++i) least = loss(i) < loss(least) ? i : least;
  Band& kept = bands[least];
  const Band& next = bands[least + 1];
  kept = {std::lerp(kept.distance, next.distance, next.bytes / (kept.bytes + next.bytes)),
          kept.bytes + next.bytes, kept.messages + next.messages};
  bands.erase(bands.begin() + static_cast<std::ptrdiff_t>(least) + 1);
}

}  // namespace

void TrafficSums::add(const RankTotals& totals) {
  for (const Traffic& traffic : totals.traffic) {
    if (traffic.to == Traffic::each_other_rank || traffic.bytes == 0 || traffic.messages == 0)
      continue;
    by_rank_[totals.rank].first += traffic.bytes;
    for (int place = 0; place < traffic.target_count; ++place) {
      const Traffic one = traffic.to_one(place);
      Band& band = by_distance_[std::max(1, std::abs(one.to - totals.rank))];
      band.bytes += one.bytes;
      band.messages += one.messages;
      by_rank_[one.to].second += one.bytes;
    }
  }
}

void TrafficSums::add(const TrafficSums& other) {
  for (const auto& [distance, band] : other.by_distance_) {
    by_distance_[distance].bytes += band.bytes;
    by_distance_[distance].messages += band.messages;
  }
  for (const auto& [rank, bytes] : other.by_rank_) {
    by_rank_[rank].first += bytes.first;
    by_rank_[rank].second += bytes.second;
  }
}

TrafficPattern TrafficSums::pattern(int p) const {
  Band all;
  for (const auto& [distance, band] : by_distance_)
    all = {0, all.bytes + band.bytes, all.messages + band.messages};
  if (all.bytes == 0) return {};
  std::vector<double> loads;
  loads.reserve(by_rank_.size());
  for (const auto& [rank, bytes] : by_rank_) loads.push_back(std::max(bytes.first, bytes.second));
  std::ranges::sort(loads, std::greater{});
  // The node that matters is one of busy ranks, and not one at the edge of the domain.
  loads.resize((p + 3) / 4);
  TrafficPattern pattern{.evenness = std::reduce(loads.begin(), loads.end()) /
                                     static_cast<double>(loads.size()) / loads[0]};
  for (const auto& [distance, band] : by_distance_)
    pattern.bands.push_back(
        {static_cast<double>(distance), band.bytes / all.bytes, band.messages / all.messages});
  while (pattern.bands.size() > most_bands) merge_nearest(pattern.bands);
  return pattern;
}

Topology find_topology(const Model& model, std::size_t part) {
  // The run with the most data stands for each rank count.
  std::map<double, const TrafficPattern*> by_p;
  for (const RunSummary& run : model.runs) {
    if (!run.parts[part].traffic.bands.empty())
      by_p.try_emplace(run.variables.at("p"), &run.parts[part].traffic);
  }
  if (by_p.size() < 2) return Topology::global;
  const auto& [largest_p, largest] = *by_p.rbegin();
  const auto misfit = [&, p = largest_p, seen = largest](Topology topology) {
    // Of equals the first wins. A small run shows little, so the largest is carried down to it.
    double sum = 1e-6 * static_cast<int>(topology);
    for (const auto& [other_p, other] : by_p)
      sum += other_p * mismatch(*seen, DistanceMap(topology, p, other_p), *other);
    return sum;
  };
  using enum Topology;
  return std::ranges::min({line, grid_2d, grid_3d, reversed_grid_2d, reversed_grid_3d, global}, {},
                          misfit);
}

bool is_uniform(const TrafficPattern& pattern, double span) {
  double mean_distance = 0;
  for (const Band& band : pattern.bands) mean_distance += band.bytes * band.distance;
  // Two ranks drawn at random lie a third of the span apart.
  return mean_distance > 0.8 * span / 3;
}

Locality locality_at(const SeenTraffic& seen, int p, int ranks_per_node) {
  const DistanceMap map(seen.topology, seen.p, p);
  double mean_far_bytes = 0;
  Band busiest;
  Band interior;
  for (const Band& band : seen.pattern.bands) {
    const double parted = parted_fraction(map(band.distance), ranks_per_node);
    mean_far_bytes += parted * band.bytes;
    // A rank at a node's edge has the partners on one of its two sides outside.
    const double at_edge = parted == 0 ? 0 : std::max(parted, 0.5);
    busiest = {0, busiest.bytes + (at_edge * band.bytes),
               busiest.messages + (at_edge * band.messages)};
    // One in its middle has them inside, unless they are over half a node away.
    const double in_middle = parted < 0.5 ? 1 : 1 - parted;
    interior = {0, interior.bytes + (in_middle * band.bytes),
                interior.messages + (in_middle * band.messages)};
  }
  if (p <= ranks_per_node || busiest.bytes == 0) return {0, 0, 0};
  return {.far_bytes_share = std::min(busiest.bytes, 1.0),
          .far_partners_share = std::min(busiest.messages, 1.0),
          .link_load = std::max(
              1.0, ranks_per_node * seen.pattern.evenness * mean_far_bytes / busiest.bytes),
          .near_bytes_share = interior.bytes,
          .near_partners_share = interior.messages};
}

}  // namespace bsp::detail
