#pragma once

#include <string>

#include <cuda_runtime.h>

#include "gpu/driver.hpp"

namespace bsp::detail {

inline void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  // Or the next launch would be blamed for it.
  static_cast<void>(cudaGetLastError());
  throw DeviceFault(std::string(cudaGetErrorString(result)) + " (" + call + ")");
}

/// For calls whose failure has a remedy, and in destructors.
inline bool cuda_succeeds(cudaError_t result) noexcept {
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
  return result == cudaSuccess;
}

}  // namespace bsp::detail
