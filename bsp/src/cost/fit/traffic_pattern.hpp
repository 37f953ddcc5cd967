#pragma once

#include <map>
#include <unordered_map>

#include <bsp/cost/model.hpp>

#include "cost/network/locality.hpp"

// Carries who talks to whom from the rank counts that were rehearsed to another.

namespace bsp::detail {

/// Sums the traffic of one label by distance.
class TrafficSums {
 public:
  void add(const RankTotals& totals);
  void add(const TrafficSums& other);
  [[nodiscard]] TrafficPattern pattern(int p) const;

 private:
  std::map<int, TrafficPattern::Band> by_distance_;
  /// The bytes that each rank sent, and received.
  std::unordered_map<int, std::pair<double, double>> by_rank_;
};

/// The topology that best carries the traffic of `model.parts[part]` from each rank count of the
/// runs to the next.
[[nodiscard]] Topology find_topology(const Model& model, std::size_t part);

/// Whether the distances are those of an all-to-all among ranks that are spread over `span`.
[[nodiscard]] bool is_uniform(const TrafficPattern& pattern, double span);

/// A pattern, as it was seen on `p` ranks.
struct SeenTraffic {
  const TrafficPattern& pattern;
  double p;
  Topology topology;
};

/// What leaves a node if the traffic is carried over to `p` ranks. The pattern must have bands.
[[nodiscard]] Locality locality_at(const SeenTraffic& seen, int p, int ranks_per_node);

}  // namespace bsp::detail
