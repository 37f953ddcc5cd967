#include "cost/clocks/compute_growth.hpp"

#include <cmath>
#include <numeric>

#include "cost/clocks/awaited_ranks.hpp"

namespace bsp::detail {

std::vector<double> stretched_to(const std::vector<double>& amounts, Spread slowest) {
  const double largest = std::ranges::max(amounts);
  const double mean =
      std::reduce(amounts.begin(), amounts.end()) / static_cast<double>(amounts.size());
  std::vector<double> seconds;
  seconds.reserve(amounts.size());
  for (const double amount : amounts) {
    const double along = largest > mean ? (amount - mean) / (largest - mean) : 1;
    seconds.push_back(std::max(0.0, std::lerp(slowest.mean, slowest.largest, along)));
  }
  return seconds;
}

ComputeGrowth::ComputeGrowth(const Ledger& records) : graphs_(records) {
  const auto has_neighbours = [](const RankTotals& totals) { return !totals.neighbours.empty(); };
  // A typed ledger may claim any p.
  if (records.p <= std::ssize(records.totals) &&
      (records.is_from_mpi_calls || std::ranges::any_of(records.totals, has_neighbours)))
    clocks_.resize(records.p);
}

double ComputeGrowth::add(const Superstep& step, double slowest_seconds) {
  const std::size_t members = step.group.empty() ? clocks_.size() : step.group.size();
  const std::vector<double> seconds =
      step.timing && !step.compute_seconds_by_rank.empty()
          ? stretched_to(step.compute_seconds_by_rank,
                         {slowest_seconds, std::min(slowest_seconds, step.timing->compute.mean)})
          : std::vector(members, slowest_seconds);
  double latest_before = 0;
  double latest = 0;
  std::vector<double> starts(members);
  const bool overlaps = step.overlap && !step.overlap->compute_seconds_by_rank.empty();
  for (std::size_t place = 0; place < members; ++place) {
    double& clock = clocks_[step.rank_at(place)];
    latest_before = std::max(latest_before, clock);
    clock += seconds[place];
    latest = std::max(latest, clock);
    starts[place] = clock - (overlaps ? step.overlap->compute_seconds_by_rank[place] : 0);
  }
  for (std::size_t place = 0;
       const std::size_t last : latest_awaited(step, graphs_.of(step), starts)) {
    double& clock = clocks_[step.rank_at(place++)];
    clock = std::max(clock, starts[last]);
  }
  return step.count == 1 ? latest - latest_before : slowest_seconds;
}

}  // namespace bsp::detail
