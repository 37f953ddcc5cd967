#pragma once

#include <bsp/cost/study.hpp>

#include "cost/json/json_output.hpp"

// The JSON that the page's data shares with the commands' output, so that both give the same
// numbers.

namespace bsp::report {

using detail::OrderedJson;

/// Null if the figure is unknown.
[[nodiscard]] OrderedJson if_known(const Estimate& estimate);
[[nodiscard]] OrderedJson count_if_known(const Estimate& estimate);
[[nodiscard]] OrderedJson json_of(MemoryFit fit);

void add_cost(OrderedJson& object, const Cost& cost, const Prediction& prediction);
/// The totals of a prediction, with their intervals.
[[nodiscard]] OrderedJson summary_of(const Prediction& prediction);
[[nodiscard]] OrderedJson json_of(const Interval& interval);
/// What a row adds to its prediction.
[[nodiscard]] OrderedJson json_of(const ScalingRow& row);
/// A prediction without its rows.
[[nodiscard]] OrderedJson json_of(const Prediction& prediction);
/// A diagnosis without its rows.
[[nodiscard]] OrderedJson json_of(const Diagnosis& diagnosis);

}  // namespace bsp::report
