#pragma once

#include <bsp/cost/prediction.hpp>

#include "cost/clocks.hpp"

namespace bsp::detail {

enum class WorkSource : std::uint8_t { declared, timed };

/// The machine's r, g and l for p ranks. Throws UsageError if they cannot be used.
[[nodiscard]] Machine classic_machine(const Machine& machine, int p);

/// w / r, g * h and l.
[[nodiscard]] Price classic_price(const Superstep& step, const Machine& machine, WorkSource source);

/// Sets the times from W, H and S, without the rounding of a long sum.
void apply_classic_formula(Cost& cost, const Machine& machine);

/// Warns if g and l are for another number of ranks.
void conclude_classic(Prediction& prediction);

}  // namespace bsp::detail
