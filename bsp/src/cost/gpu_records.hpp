#pragma once

#include <span>
#include <vector>

#include <bsp/cost/gpu_work.hpp>

#include "cost/json_line.hpp"

// The "gpu" list of a superstep's line.

namespace bsp::detail {

/// `member_count` ranks took part in the superstep. Throws FieldError.
[[nodiscard]] std::vector<GpuWork> read_gpu_work(Element list, int p, int member_count);

[[nodiscard]] std::string gpu_work_text(std::span<const GpuWork> all);

}  // namespace bsp::detail
