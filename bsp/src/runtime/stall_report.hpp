#pragma once

#include <span>
#include <string>

#include "runtime/wait_state.hpp"

// What bsp says when ranks wait for long, or for ever.
namespace bsp::detail {

/// "ranks 0..3, 7"
[[nodiscard]] std::string ranks_text(std::vector<int> ranks);

/// Lines, each after a newline, that say who waits where, and for whom. The `queued` ranks, which
/// are sorted, could go on but share a thread with one that does not let go of it.
[[nodiscard]] std::string stall_report(const WaitStates& states, int rank_count,
                                       std::span<const int> queued = {});

inline constexpr std::string_view deadlock_headline =
    "bsp: deadlock: ranks wait for each other in a cycle; those that share two groups or Contexts "
    "must sync them in the same order";

/// For a wait that may well end.
[[nodiscard]] std::string long_wait_headline(double seconds);

}  // namespace bsp::detail
