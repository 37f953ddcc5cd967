#pragma once

#include <bsp/cost/prediction.hpp>

#include "cost/clocks/clocks.hpp"

// The classic BSP cost model, T = W / r + g * H + l * S.

namespace bsp::detail {

/// Whether w is the declared flops, or the measured compute time multiplied by r.
enum class WorkSource : std::uint8_t { declared, timed };

/// The machine's r, g and l for p ranks. Throws UsageError if they cannot be used.
[[nodiscard]] Machine classic_machine(const Machine& machine, int p);

/// The price of one superstep: w / r, g * h and l.
[[nodiscard]] Price classic_price(const Superstep& step, const Machine& machine, WorkSource source);

/// Recomputes the times from W, H and S, which avoids the rounding errors of a long sum.
void apply_classic_formula(Cost& cost, const Machine& machine);

/// Warns if g and l are for another number of ranks.
void conclude_classic(Prediction& prediction);

}  // namespace bsp::detail
