#pragma once

#include <bsp/cost/study.hpp>

#include "cost/json/json_output.hpp"

namespace bsp::report {

/// The main laws of a study's model, each with its values at the runs and at the points that were
/// asked about, for the page to draw.
[[nodiscard]] detail::OrderedJson law_plots(const Study& study, const Model& model);

}  // namespace bsp::report
