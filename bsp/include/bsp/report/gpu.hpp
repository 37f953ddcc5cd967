#pragma once

#include <string>
#include <vector>

#include <bsp/cost/gpu.hpp>

/// \file
/// The output of `bsp gpu`: descriptions of GPUs and predictions for single kernels.

namespace bsp::report {

/// One kernel launch, with the bytes copied to the device before it and back after it.
///
///     const bsp::report::Offload axpy{.launch = {.flops = 2e6, .bytes = 24e6}, .h2d_bytes = 16e6};
///     const bsp::Gpu gpu = bsp::Gpu::find("a100");
///     std::cout << bsp::report::offload_text(axpy, gpu);
struct Offload {
  /// The kernel's work and shape.
  Launch launch;
  /// Copied to the device before the launch. 0 for no copy.
  double h2d_bytes = 0;
  /// Copied to the host after the launch. 0 for no copy.
  double d2h_bytes = 0;
};

/// The GPU's name, rates and latencies, in three lines.
[[nodiscard]] std::string gpu_text(const Gpu& gpu);
/// `gpu_text`, and then its memory, its source and what is assumed.
[[nodiscard]] std::string gpu_file_text(const Gpu& gpu);
/// The kernel's efficiencies and the terms of t_GPU. Throws UsageError if a block exceeds the
/// limits of `gpu`.
[[nodiscard]] std::string offload_text(const Offload& offload, const Gpu& gpu);
/// The figures of `offload_text` as JSON. Throws likewise.
[[nodiscard]] std::string offload_json(const Offload& offload, const Gpu& gpu);

}  // namespace bsp::report
