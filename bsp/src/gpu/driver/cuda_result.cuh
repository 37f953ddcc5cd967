#pragma once

#include <string>

#include <cuda_runtime.h>

#include "gpu/driver/driver.hpp"

namespace bsp::detail {

/// Throws DeviceFault, naming `call`, unless `result` is cudaSuccess.
inline void check_cuda(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  // Clear the error, or the next launch would be blamed for it.
  static_cast<void>(cudaGetLastError());
  throw DeviceFault(std::string(cudaGetErrorString(result)) + " (" + call + ")");
}

/// Like `check_cuda`, but returns false instead of throwing. For recoverable calls and destructors.
inline bool cuda_succeeds(cudaError_t result) noexcept {
  if (result != cudaSuccess) static_cast<void>(cudaGetLastError());
  return result == cudaSuccess;
}

inline double seconds_between_events(cudaEvent_t start, cudaEvent_t end) {
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, start, end), "cudaEventElapsedTime");
  return milliseconds / 1e3;
}

}  // namespace bsp::detail
