#pragma once

#include <bsp/cost/gpu.hpp>

namespace bsp::gpu {

/// Benchmarks the GPU with the number `index`, and returns its parameters for the cost model.
///
///     const bsp::Gpu card = bsp::gpu::probe();
///     std::cout << card.name << ": " << card.bandwidth << " bytes/s\n";
///     std::ofstream("card.json") << card.to_json();
///
/// It blocks for a few seconds and does not communicate. Throws Error, with the reason, if there is
/// no such GPU or bsp was built without CUDA.
[[nodiscard]] Gpu probe(int index = 0);

}  // namespace bsp::gpu
