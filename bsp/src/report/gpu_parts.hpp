#pragma once

#include <string>

#include <bsp/cost/gpu.hpp>

#include "cost/json/json_output.hpp"

// The GPU sections of a prediction's text, JSON and HTML page.

namespace bsp::report {

/// The terms of t_GPU, and whether offloading is faster than running on the host.
[[nodiscard]] std::string gpu_paragraph(const GpuPrediction& prediction);
[[nodiscard]] std::string kernel_table(const GpuPrediction& prediction);
void add_gpu(detail::OrderedJson& object, const GpuPrediction& prediction);

}  // namespace bsp::report
