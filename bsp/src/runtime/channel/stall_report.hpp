#pragma once

#include <span>
#include <string>

#include "runtime/channel/wait_state.hpp"

// Formats the messages about long waits and deadlocks.
namespace bsp::detail {

/// Formats a set of ranks, as in "ranks 0..3, 7".
[[nodiscard]] std::string ranks_text(std::vector<int> ranks);

/// Describes which ranks wait where, and for whom. Each line starts with a newline. `queued` is the
/// sorted list of ranks that are ready to run, but whose worker thread another rank occupies.
[[nodiscard]] std::string stall_report(const WaitStates& states, int rank_count,
                                       std::span<const int> queued = {});

inline constexpr std::string_view deadlock_headline =
    "bsp: deadlock: ranks wait for each other in a cycle; those that share groups, halos or "
    "Contexts "
    "must use them equally often, and wait for them in the same order";

/// The first line of the report on a long wait that is not known to be a deadlock.
[[nodiscard]] std::string long_wait_headline(double seconds);

}  // namespace bsp::detail
