#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <bsp/cost/ledger.hpp>
#include <bsp/runtime/site.hpp>

#include "cost/step_summary.hpp"
#include "runtime/traffic_table.hpp"

namespace bsp::detail {

/// Numbers the places at which one rank syncs, and keeps its totals for each.
class SiteTable {
 public:
  /// Totals are kept for this many, so that a new label in every superstep cannot fill the memory.
  static constexpr std::size_t most_kept = 4096;

  SiteTable(int rank, int rank_count);

  /// `collective` is a literal, and empty for a plain sync.
  [[nodiscard]] std::uint32_t find(const Site& site, std::string_view phase,
                                   std::string_view collective);
  /// `members` turns a group's ranks into the context's, and is empty for the context's own World.
  void add(std::uint32_t site, double flops, double bytes, const Counts& counts,
           const Durations& durations, const Flow& flow, std::span<const int> members);

  /// The site's keys in a line of the ledger.
  [[nodiscard]] const std::string& naming(std::uint32_t site) const { return sites_[site].naming; }
  /// Forgets the sites past `most_kept`. Their numbers must be out of use.
  void trim();
  [[nodiscard]] std::vector<RankTotals> totals() const;

 private:
  using Key = std::tuple<std::string, std::string, std::string, std::string_view, std::uint32_t>;

  struct Entry {
    const char* file = nullptr;
    std::uint32_t line = 0;
    std::string label;
    std::string_view collective;
    std::string naming;
    RankTotals totals;
    Durations durations;
    Nanoseconds last_compute = 0;
    Nanoseconds steady_compute = 0;
    TrafficTable traffic;
  };

  [[nodiscard]] std::uint32_t find_slowly(const Site& site, std::string_view phase,
                                          std::string_view collective);

  int rank_;
  int rank_count_;
  std::vector<Entry> sites_;  // the first stands for all past `most_kept`
  std::map<Key, std::uint32_t, std::less<>> numbers_;
  std::array<std::uint32_t, 128> recent_{};
};

}  // namespace bsp::detail
