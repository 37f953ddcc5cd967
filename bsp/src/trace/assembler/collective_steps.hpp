#pragma once

#include <span>

#include "trace/assembler/rank_program.hpp"

namespace bsp::detail::trace {

/// The supersteps of one collective. It is counted as bsp's own of that kind (docs/collectives.md),
/// so a long broadcast, reduction or scan makes two. `step` has the name and the members, and
/// `operations` each member's call.
[[nodiscard]] std::vector<Step> steps_of_collective(Step step,
                                                    std::span<const Operation* const> operations);

}  // namespace bsp::detail::trace
