#pragma once

#include <bsp/cost/study.hpp>

#include "cost/json_output.hpp"

// What the page's data has in common with the commands' JSON, so that their numbers are the same.

namespace bsp::report {

using detail::OrderedJson;

void add_cost(OrderedJson& object, const Cost& cost, const Prediction& prediction);
/// A prediction without its rows.
[[nodiscard]] OrderedJson json_of(const Prediction& prediction);
/// A diagnosis without its rows.
[[nodiscard]] OrderedJson json_of(const Diagnosis& diagnosis);

}  // namespace bsp::report
