#pragma once

#include <cstddef>
#include <map>

#include <cuda_runtime_api.h>

namespace test {

/// The state of a stand-in for the CUDA runtime, which a test steers and inspects. Device memory is
/// host memory, and kernels do not run.
struct CudaStandIn {
  int device_count = 4;
  int current_device = 0;
  /// This one refuses to be selected, as a card in exclusive use does.
  int busy_device = -1;
  /// What a launch returns. It does not become the last error, which is how it looks to a library
  /// that has a copy of the runtime of its own.
  cudaError_t launch_result = cudaSuccess;
  int device_of_last_launch = -1;
  cudaError_t last_error = cudaSuccess;

  /// The sizes of page-locked ranges, allocated or registered, by their addresses.
  std::map<const char*, std::size_t> pinned;
  std::size_t bytes_ever_pinned = 0;

  [[nodiscard]] std::size_t pinned_bytes() const;
};

[[nodiscard]] CudaStandIn& cuda();

}  // namespace test
