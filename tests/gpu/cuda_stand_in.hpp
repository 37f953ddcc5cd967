#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <cuda_runtime_api.h>

namespace test {

/// The state of a stand-in for the CUDA runtime, which a test steers and inspects. Device memory is
/// host memory, and kernels do not run.
struct CudaStandIn {
  int device_count = 4;
  cudaError_t count_result = cudaSuccess;
  int current_device = 0;
  /// Whether the thread has chosen a card, as the stand-in for the driver reports it.
  bool has_context = true;
  /// What the loading of a kernel returns.
  cudaError_t load_result = cudaSuccess;
  /// The stand-in for the driver reports this address as a GPU's memory.
  const void* gpu_address = nullptr;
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

  /// The calls on streams, as in "copy on 2". Streams are numbered as they are made.
  std::vector<std::string> calls;
  std::uintptr_t stream_count = 0;
  bool is_stream_done = true;
  /// What the stand-in for MPIX_Query_cuda_support says.
  bool is_mpi_cuda_aware = false;

  [[nodiscard]] std::size_t pinned_bytes() const;
};

[[nodiscard]] CudaStandIn& cuda();

/// The handle of the stream with that number. The lowest handles are those of CUDA's own streams.
[[nodiscard]] inline cudaStream_t stream_numbered(std::uintptr_t number) {
  return reinterpret_cast<cudaStream_t>(number << 8);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace test
