#pragma once

#include <string>

#include <bsp/cost/gpu.hpp>

#include "cost/json/json_output.hpp"

// The GPU sections of a prediction's text, JSON and HTML page.

namespace bsp::report {

/// The terms of t_GPU, and whether offloading is faster than a rank's own core.
[[nodiscard]] std::string gpu_paragraph(const GpuPrediction& prediction);
[[nodiscard]] std::string kernel_table(const GpuPrediction& prediction);
/// The counts and the times.
void add_terms(detail::OrderedJson& object, const GpuEstimate& cost);
/// Those of the whole run and of each kernel, and the card.
void add_gpu(detail::OrderedJson& object, const GpuPrediction& prediction);

}  // namespace bsp::report
