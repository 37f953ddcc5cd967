#include <algorithm>
#include <unordered_map>

#include <bsp/cost/profile.hpp>

namespace bsp {

std::vector<RegionRow> regions_of(const Ledger& ledger) {
  std::vector<RegionRow> rows;
  std::unordered_map<std::string_view, std::size_t> places;
  // Each Context of a run has its own records, which add up rank by rank.
  std::map<std::pair<std::size_t, int>, RegionTotals> by_rank;
  for (const RegionTotals& totals : ledger.regions) {
    const auto [place, is_new] = places.try_emplace(totals.name, rows.size());
    if (is_new) rows.push_back({.name = totals.name});
    RegionTotals& sums = by_rank[{place->second, totals.rank}];
    sums.count += totals.count;
    sums.flops += totals.flops;
    sums.bytes += totals.bytes;
    sums.compute_seconds += totals.compute_seconds;
  }
  for (const auto& [key, sums] : by_rank) {
    RegionRow& row = rows[key.first];
    row.count = std::max(row.count, sums.count);
    row.w = std::max(row.w, sums.flops);
    row.bytes = std::max(row.bytes, sums.bytes);
    if (sums.compute_seconds > row.compute.largest) row.slowest_rank = key.second;
    row.compute = {std::max(row.compute.largest, sums.compute_seconds),
                   row.compute.mean + (sums.compute_seconds / ledger.p)};
  }
  return rows;
}

}  // namespace bsp
