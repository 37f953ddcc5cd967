#include <bsp/core/error.hpp>
#include <bsp/gpu/probe.hpp>

#include "gpu/driver/copy_stream.hpp"

// Stands in for the .cu files where there is no CUDA toolkit.
namespace bsp {
namespace {
constexpr const char* reason = "bsp was built without the CUDA toolkit";
}

int detail::gpu_count() {
  throw NoGpu(reason);
}

std::optional<int> detail::current_gpu() {
  return std::nullopt;
}

std::unique_ptr<detail::Driver> detail::make_cuda_driver(const GpuChoice& /*choice*/) {
  throw DeviceFault(reason);
}

std::unique_ptr<detail::CopyStream> detail::make_cuda_copy_stream(gpu::Stream /*kernels*/,
                                                                  bool /*is_timed*/) {
  throw DeviceFault(reason);
}

Gpu gpu::probe(int /*index*/) {
  throw Error(std::string("there is no GPU to measure: ") + reason);
}

}  // namespace bsp
