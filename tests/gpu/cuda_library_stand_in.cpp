#include "gpu/cuda_stand_in.hpp"

// A stand-in for libcuda.so.1, and for MPI's word on CUDA. bsp looks their functions up by name.

test::CudaStandIn& test::cuda() {
  static CudaStandIn state;
  return state;
}

// The names and signatures are CUDA's and MPI's.
// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage)
extern "C" int cuCtxGetCurrent(void** context) {
  *context = test::cuda().has_context ? &test::cuda() : nullptr;
  return 0;
}

extern "C" int cuPointerGetAttribute(unsigned* value, int attribute, const void* address) {
  constexpr int memory_type = 2;
  constexpr unsigned on_device = 2;
  *value = attribute == memory_type ? on_device : 0;
  return address == test::cuda().gpu_address ? 0 : 1;
}

extern "C" int MPIX_Query_cuda_support() {
  return test::cuda().is_mpi_cuda_aware ? 1 : 0;
}
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)
