#pragma once

#include <vector>

#include <bsp/cost/gpu_work.hpp>

#include "cost/json/json_line.hpp"

// Reads the "gpu" list of a superstep's line.

namespace bsp::detail {

/// `member_count` ranks took part in the superstep. Throws FieldError.
[[nodiscard]] std::vector<GpuWork> read_gpu_work(Element list, int p, int member_count);

}  // namespace bsp::detail
