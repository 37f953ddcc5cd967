#pragma once

#include <span>

#include "trace/assembler/rank_program.hpp"

namespace bsp::detail::trace {

/// The supersteps of one collective. It is counted as bsp's own of that kind (docs/programming.md),
/// so a long broadcast, reduction or scan makes two. The root of a short broadcast and the senders
/// of a short reduction wait for nobody; any other collective is a barrier among its ranks. `step`
/// has the name and the members, and `operations` each member's call.
[[nodiscard]] std::vector<Step> steps_of_collective(Step step,
                                                    std::span<const Operation* const> operations);

}  // namespace bsp::detail::trace
