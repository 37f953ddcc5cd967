#pragma once

#include <bsp/cost/gpu.hpp>

namespace bsp::gpu {

/// Measures the GPU of that number, in a few seconds. Throws Error, with the reason, if there is
/// none.
[[nodiscard]] Gpu probe(int index = 0);

}  // namespace bsp::gpu
