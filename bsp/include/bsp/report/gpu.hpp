#pragma once

#include <string>
#include <vector>

#include <bsp/cost/gpu.hpp>

// What the bsp tool prints of cards and of single kernels.

namespace bsp::report {

/// One launch, with the bytes that are copied for it.
struct Offload {
  Launch launch;
  double h2d_bytes = 0;
  double d2h_bytes = 0;
};

[[nodiscard]] std::string gpu_text(const Gpu& gpu);
/// Each throws UsageError if the card cannot start the kernel.
[[nodiscard]] std::string offload_text(const Offload& offload, const Gpu& gpu);
[[nodiscard]] std::string offload_json(const Offload& offload, const Gpu& gpu);

}  // namespace bsp::report
