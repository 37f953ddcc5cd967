#pragma once

#include <optional>

// Questions to NVIDIA's driver that CUDA's runtime cannot answer without side effects. They never
// load the driver: a process that has not done so has no context and no device memory.
namespace bsp::detail {

/// Whether the calling thread has a CUDA context. Empty if the driver is not loaded.
[[nodiscard]] std::optional<bool> has_cuda_context();
/// Whether `address` lies in a GPU's memory, where the host cannot reach it.
[[nodiscard]] bool is_gpu_memory(const void* address);

}  // namespace bsp::detail
