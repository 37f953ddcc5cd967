#include "cost/network/collective_correction.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include <fmt/format.h>

namespace bsp::detail {
namespace {

/// The measurements of one collective with the same ranks per node, by rising nodes.
using CollectiveSeries = std::span<const CollectiveTime>;

/// Adds each series of `times` whose ranks per node are not there yet.
void add_collective_series(std::map<double, CollectiveSeries>& by_ranks, CollectiveSeries times) {
  while (!times.empty()) {
    const int ranks = times.front().ranks_per_node;
    const auto length =
        static_cast<std::size_t>(std::ranges::count(times, ranks, &CollectiveTime::ranks_per_node));
    by_ranks.try_emplace(ranks, times.first(length));
    times = times.subspan(length);
  }
}

Correction correction_by_nodes(CollectiveSeries series, double nodes,
                               const ModelledBarrier& modelled) {
  const CollectiveTime& last = series.back();
  const auto model = [&](double count) { return modelled(count, last.ranks_per_node); };
  if (model(series.front().nodes) <= 0) return {};

  // The factor is 1 on one node, and a power of the nodes from one measurement to the next.
  Curve log_factors{{{1, 0}}};
  for (const CollectiveTime& time : series)
    log_factors.points.push_back(
        {static_cast<double>(time.nodes), std::log(time.seconds / model(time.nodes))});
  const double factor = std::exp(log_factors.rate_at(nodes));
  if (nodes <= last.nodes) return {factor};

  // From there on the time grows at least with the rounds, as where ranks contend for the link, and
  // at most with the nodes, as where any rank's interrupt delays all. One measurement cannot tell
  // which, so it gives the geometric mean. More give their trend over the last three.
  const double most = std::max(1.0, nodes / last.nodes * model(last.nodes) / model(nodes));
  double growth = std::sqrt(most);
  if (series.size() > 1) {
    const auto [from_nodes, from_log] =
        log_factors.points[std::max<std::size_t>(series.size(), 3) - 2];
    const double exponent =
        (log_factors.points.back().y - from_log) / std::log(last.nodes / from_nodes);
    growth = std::clamp(std::pow(nodes / last.nodes, exponent), 1.0, most);
  }
  // Clusters have been measured beyond both bounds, so the interval reaches up to twice as far.
  const double width = std::sqrt(most) * std::min(2.0, nodes / last.nodes);
  return {factor * growth, width - 1,
          fmt::format("a barrier's time is extrapolated from collectives on {} {} nodes",
                      series.size() > 1 ? "up to" : "just", last.nodes)};
}

}  // namespace

std::optional<Correction> correction_for(const Link& link, bool reduces, double nodes,
                                         double per_node, const ModelledBarrier& modelled) {
  std::map<double, CollectiveSeries> by_ranks;
  add_collective_series(by_ranks, reduces ? link.all_reduces : link.barriers);
  add_collective_series(by_ranks, reduces ? link.barriers : link.all_reduces);
  if (by_ranks.empty()) return std::nullopt;

  const auto above = by_ranks.lower_bound(per_node);
  if (above == by_ranks.end())
    return correction_by_nodes(by_ranks.rbegin()->second, nodes, modelled);
  Correction upper = correction_by_nodes(above->second, nodes, modelled);
  if (above->first == per_node) return upper;

  // Contention and interrupts both go by the ranks of a node. With one, the model needs no help.
  if (per_node <= 1) return std::nullopt;
  const bool has_lower = above != by_ranks.begin();
  const double lower_ranks = has_lower ? std::prev(above)->first : 1;
  const Correction lower =
      has_lower ? correction_by_nodes(std::prev(above)->second, nodes, modelled) : Correction{};
  const double weight = (per_node - lower_ranks) / (above->first - lower_ranks);
  return Correction{std::lerp(lower.factor, upper.factor, weight),
                    std::max(lower.uncertainty, upper.uncertainty),
                    upper.caveat.empty() ? lower.caveat : upper.caveat};
}

}  // namespace bsp::detail
