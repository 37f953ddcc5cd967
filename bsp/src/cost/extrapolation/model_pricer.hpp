#pragma once

#include "cost/fit/amounts.hpp"

namespace bsp::detail {

/// Adds to `prediction`, which has its p and its machine, the rows, the totals, the memory and the
/// intervals of the model at `point`.
void price_model(const ModelPoint& point, const Machine& machine, const PredictOptions& options,
                 Prediction& prediction);

/// The compute time of the slowest rank on the machine that recorded the runs.
[[nodiscard]] double recorded_compute_seconds(const ModelPoint& point);

}  // namespace bsp::detail
