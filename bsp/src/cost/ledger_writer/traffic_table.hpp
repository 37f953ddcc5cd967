#pragma once

#include <map>
#include <span>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/rank_range.hpp"
#include "cost/ledger_writer/traffic_counter.hpp"

namespace bsp::detail {

/// One rank's messages at one call site, by target and size class. A row for each target would make
/// the ledger of a scan or an all-to-all grow with p squared. So a superstep with many targets is
/// recorded in ranges of ranks: exactly where they get equal messages at a constant stride, and
/// otherwise in bands of distance, which still separate near traffic from far.
class TrafficTable {
 public:
  /// `members` maps a group's ranks to the context's, and is empty for the context's own World.
  void add(const TrafficCounter& counter, std::span<const int> members, int own_rank,
           int rank_count);
  /// One message to each of these ranks of the context.
  void add_many(std::vector<TrafficCounter::Amount> messages, int own_rank, int rank_count);
  void add_row(RankRange targets, std::uint64_t message_count, std::uint64_t all_bytes);
  [[nodiscard]] std::vector<Traffic> rows() const;

 private:
  [[nodiscard]] bool try_to_add_as_ranges(std::span<const TrafficCounter::Amount> messages);
  void add_by_distance(std::span<const TrafficCounter::Amount> messages, int own_rank,
                       int rank_count);

  std::map<std::pair<RankRange, int>, Traffic> rows_;
  std::size_t range_count_ = 0;
};

}  // namespace bsp::detail
