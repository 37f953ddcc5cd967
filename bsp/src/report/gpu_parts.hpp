#pragma once

#include <string>

#include <bsp/cost/gpu.hpp>

#include "cost/json_output.hpp"

// What a prediction's text, JSON and page say of its GPU phases.

namespace bsp::report {

/// t_GPU, and whether it is worth it.
[[nodiscard]] std::string gpu_paragraph(const GpuPrediction& prediction);
[[nodiscard]] std::string kernel_table(const GpuPrediction& prediction);
void add_gpu(detail::OrderedJson& object, const GpuPrediction& prediction);

}  // namespace bsp::report
