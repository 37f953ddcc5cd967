#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "core/rank_range.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// Describes where one rank is waiting, for deadlock detection and stall reports.
struct WaitState {
  /// The exchange that the rank waits in. It is equal on all ranks that wait in that exchange.
  ExchangeCount exchange{};
  /// The ranks that take part in the exchange.
  std::vector<RankRange> members{};
  /// Completes "rank 3 waits in ...".
  std::string place{};
  /// Completes "rank 3 was last seen ...", for a member that has not arrived. May be empty.
  std::string previous_place{};
  /// The rank's error message, if it is waiting to announce a failure.
  std::string failure{};
  /// How many exchanges the rank has posted on each of its transports.
  std::vector<ExchangeCount> progress{};
  /// Set if the wait is long enough to be reported to the user.
  bool is_overdue = false;
  /// Set if the rank waits for the end of a block that runs without it. The ranks of that block
  /// will tell it of any failure.
  bool outside_block = false;
  /// Set if the rank waits for neighbours only. `members` then holds those that it still waits for.
  bool is_among_neighbours = false;

  void pack(Buffer& out) const;
  [[nodiscard]] static WaitState unpack(ByteReader& reader);
};

/// The states by rank. A rank without an entry is not known to be waiting.
using WaitStates = std::map<int, WaitState>;

/// The ranks that can never go on, since they wait in a cycle, or for a rank that does. The states
/// need not be from one moment: a rank cannot join an exchange before the one that it waits in
/// ends.
[[nodiscard]] std::vector<int> deadlocked_ranks(const WaitStates& states);

}  // namespace bsp::detail
