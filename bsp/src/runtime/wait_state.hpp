#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "core/buffer.hpp"
#include "core/rank_range.hpp"
#include "transport/job.hpp"

namespace bsp::detail {

/// Where one rank waits.
struct WaitState {
  /// The exchange that it waits in. Ranks that wait for each other have the same.
  ExchangeCount exchange{};
  /// The ranks that take part in it.
  std::vector<RankRange> members{};
  /// Completes "rank 3 waits in ...".
  std::string place{};
  /// Completes "rank 3 was last seen ...", for a member that has not come. May be empty.
  std::string previous_place{};
  /// Why it has failed, if it waits to tell the others so.
  std::string failure{};
  /// How far it has come on each of its transports.
  std::vector<ExchangeCount> progress{};
  /// It has waited long enough for the user to be told.
  bool is_overdue = false;
  /// It waits for a block that runs without it, and will hear from its ranks how that ends.
  bool sits_out = false;

  void pack(Buffer& out) const;
  [[nodiscard]] static WaitState unpack(ByteReader& reader);
};

/// By rank. A rank that is left out waits nowhere, as far as is known.
using WaitStates = std::map<int, WaitState>;

/// The ranks that can never go on, since they wait in a cycle, or for a rank that does. The states
/// need not be from one moment: a rank cannot join an exchange before the one that it waits in
/// ends.
[[nodiscard]] std::vector<int> deadlocked_ranks(const WaitStates& states);

}  // namespace bsp::detail
