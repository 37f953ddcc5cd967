#pragma once

#include <map>
#include <span>
#include <vector>

#include <bsp/cost/ledger.hpp>

#include "core/rank_range.hpp"
#include "runtime/flow.hpp"

namespace bsp::detail {

/// One rank's messages at one site, by target and size class.
///
/// A row for each target would make the ledger of a scan or an all-to-all grow with p squared. So
/// many targets of one superstep go into ranges: exactly where they get equal messages at a
/// constant stride, and otherwise by their distance, which keeps what is near apart from what is
/// far.
class TrafficTable {
 public:
  /// `members` turns a group's ranks into the context's, and is empty for the context's own World.
  void add(const Flow& flow, std::span<const int> members, int own_rank, int rank_count);
  [[nodiscard]] std::vector<Traffic> rows() const;

 private:
  /// With the context's ranks.
  void add_many(std::vector<Flow::Amount> messages, int own_rank, int rank_count);
  [[nodiscard]] bool try_to_add_as_ranges(std::span<const Flow::Amount> messages);
  void add_by_distance(std::span<const Flow::Amount> messages, int own_rank, int rank_count);
  void add_row(RankRange targets, std::uint64_t message_count, std::uint64_t all_bytes);

  std::map<std::pair<RankRange, int>, Traffic> rows_;
  std::size_t range_count_ = 0;
};

}  // namespace bsp::detail
