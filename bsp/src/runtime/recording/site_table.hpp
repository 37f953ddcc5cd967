#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <bsp/cost/ledger.hpp>
#include <bsp/runtime/site.hpp>

#include "cost/ledger_writer/step_summary.hpp"
#include "cost/ledger_writer/traffic_table.hpp"

namespace bsp::detail {

/// Numbers the places at which one rank syncs, and keeps its totals for each.
class SiteTable {
 public:
  /// Separate totals are kept for this many sites, so that a new label in every superstep cannot
  /// exhaust the memory.
  static constexpr std::size_t most_kept = 4096;

  SiteTable(int rank, int rank_count);

  /// Returns the site's number, adding the site if it is new. `collective` must be a string
  /// literal, and is empty for a plain sync.
  [[nodiscard]] std::uint32_t find(const Site& site, std::string_view phase,
                                   std::string_view collective);
  /// Adds one superstep to the site's totals. `members` maps a group's ranks to the Context's, and
  /// is empty for the Context's own World.
  void add(std::uint32_t site, double flops, double bytes, const Counts& counts,
           const Durations& durations, const TrafficCounter& counter, std::span<const int> members);

  /// Notes that in a superstep at this site the rank waited for these ones, which are sorted.
  void add_neighbours(std::uint32_t site, std::span<const int> neighbours);

  /// The fields that identify the site in a line of the ledger.
  [[nodiscard]] const std::string& label_keys_json(std::uint32_t site) const {
    return sites_[site].label_keys_json;
  }
  /// Forgets the sites past `most_kept`. No record may still refer to their numbers.
  void trim();
  [[nodiscard]] std::vector<RankTotals> totals() const;

 private:
  using Key = std::tuple<std::string, std::string, std::string, std::string_view, std::uint32_t>;

  struct Entry {
    const char* file = nullptr;
    std::uint32_t line = 0;
    std::string label;
    std::string_view collective;
    std::string label_keys_json;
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
