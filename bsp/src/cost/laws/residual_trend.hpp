#pragma once

#include <optional>
#include <span>
#include <string>

#include <bsp/cost/formula.hpp>

#include "cost/laws/candidates.hpp"

namespace bsp::detail {

/// A rival to `formula` that keeps drifting from it beyond the runs, as the samples do over the
/// last step of each variable. Empty if they show no drift that stands out from their scatter.
/// `names` are the variables in the order of `Sample::levels`.
[[nodiscard]] std::optional<Formula> with_residual_trend(const Formula& formula,
                                                         std::span<const Sample> samples,
                                                         std::span<const std::string> names,
                                                         std::span<const Variables> points);

}  // namespace bsp::detail
