#include "gpu/cuda_stand_in.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

using test::cuda;

std::size_t test::CudaStandIn::pinned_bytes() const {
  std::size_t sum = 0;
  for (const auto& [start, size] : pinned) sum += size;
  return sum;
}

namespace {

cudaError_t fail_with(cudaError_t error) {
  return cuda().last_error = error;
}

bool overlaps_pinned(const void* data, std::size_t size, bool may_lie_within) {
  const auto* first = static_cast<const char*>(data);
  return std::ranges::any_of(cuda().pinned, [&](const auto& range) {
    const auto& [start, length] = range;
    const bool lies_within = start <= first && first + size <= start + length;
    return start < first + size && first < start + length && !(may_lie_within && lies_within);
  });
}

cudaError_t note(const char* call, cudaStream_t stream) {
  const std::string name = stream == cudaStreamLegacy
                               ? "legacy"
                               : std::to_string(reinterpret_cast<std::uintptr_t>(stream) >> 8);
  cuda().calls.push_back(std::string(call) + " on " + name);
  return cudaSuccess;
}

/// Any address serves as an event.
template <class Handle>
cudaError_t make_handle(Handle* handle) {
  *handle = reinterpret_cast<Handle>(&cuda());
  return cudaSuccess;
}

}  // namespace

// The names and signatures are CUDA's.
// NOLINTBEGIN(readability-*, bugprone-reserved-identifier, cppcoreguidelines-no-malloc)
extern "C" {

cudaError_t cudaGetLastError() {
  return std::exchange(cuda().last_error, cudaSuccess);
}
const char* cudaGetErrorString(cudaError_t error) {
  static char text[32];
  std::snprintf(text, sizeof text, "CUDA error %d", error);
  return text;
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  if (cuda().count_result != cudaSuccess) return fail_with(cuda().count_result);
  *count = cuda().device_count;
  return cudaSuccess;
}
cudaError_t cudaGetDevice(int* device) {
  *device = cuda().current_device;
  return cudaSuccess;
}
cudaError_t cudaSetDevice(int device) {
  if (device == cuda().busy_device) return fail_with(cudaErrorDevicesUnavailable);
  cuda().current_device = device;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::snprintf(properties->name, sizeof properties->name, "card %d", device);
  properties->totalGlobalMem = std::size_t{80} << 30;
  properties->major = 7;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, std::size_t size) {
  *data = std::calloc(size, 1);
  return *data != nullptr ? cudaSuccess : fail_with(cudaErrorMemoryAllocation);
}
cudaError_t cudaFree(void* data) {
  std::free(data);
  return cudaSuccess;
}
cudaError_t cudaHostRegister(void* data, std::size_t size, unsigned) {
  if (overlaps_pinned(data, size, false)) return fail_with(cudaErrorHostMemoryAlreadyRegistered);
  cuda().pinned[static_cast<char*>(data)] = size;
  cuda().bytes_ever_pinned += size;
  return cudaSuccess;
}
cudaError_t cudaHostUnregister(void* data) {
  cuda().pinned.erase(static_cast<char*>(data));
  return cudaSuccess;
}
cudaError_t cudaMallocHost(void** data, std::size_t size) {
  const cudaError_t result = cudaMalloc(data, size);
  return result == cudaSuccess ? cudaHostRegister(*data, size, 0) : result;
}
cudaError_t cudaHostAlloc(void** data, std::size_t size, unsigned) {
  return cudaMallocHost(data, size);
}
cudaError_t cudaFreeHost(void* data) {
  cudaHostUnregister(data);
  return cudaFree(data);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t size, cudaMemcpyKind,
                            cudaStream_t stream) {
  if (overlaps_pinned(to, size, true) || overlaps_pinned(from, size, true))
    return fail_with(cudaErrorInvalidValue);
  std::memcpy(to, from, size);
  return note("copy", stream);
}
/// bsp clears only fresh memory, whose pages stay untouched this way.
cudaError_t cudaMemsetAsync(void*, int, std::size_t, cudaStream_t) {
  return cudaSuccess;
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  *stream = test::stream_numbered(++cuda().stream_count);
  return cudaSuccess;
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return cudaStreamCreate(stream);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return note("destroy", stream);
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return note("synchronize", stream);
}
cudaError_t cudaStreamQuery(cudaStream_t) {
  return cuda().is_stream_done ? cudaSuccess : cudaErrorNotReady;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t, unsigned) {
  return note("await", stream);
}
cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return make_handle(event);
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return make_handle(event);
}
cudaError_t cudaEventDestroy(cudaEvent_t) {
  return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t stream) {
  return note("record", stream);
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t, cudaEvent_t) {
  *milliseconds = 0;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  return cuda().load_result;
}
cudaError_t cudaLaunchKernel(const void*, dim3, dim3, void**, std::size_t, cudaStream_t stream) {
  note("launch", stream);
  cuda().device_of_last_launch = cuda().current_device;
  return cuda().launch_result;
}

// CUB, and the code that nvcc generates, refer to these. bsp's own launches do not use them.
cudaError_t __cudaLaunchKernel() {
  return cudaErrorNotSupported;
}
cudaError_t __cudaPushCallConfiguration() {
  return cudaErrorNotSupported;
}
cudaError_t cudaPeekAtLastError() {
  return cuda().last_error;
}
cudaError_t cudaDeviceGetAttribute(int*, cudaDeviceAttr, int) {
  return cudaErrorNotSupported;
}
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t*, const void*, void**) {
  return cudaErrorNotSupported;
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int*, const void*, int,
                                                                   std::size_t, unsigned) {
  return cudaErrorNotSupported;
}
cudaError_t __cudaGetKernel() {
  return cudaErrorNotSupported;
}
cudaError_t __cudaPopCallConfiguration() {
  return cudaErrorNotSupported;
}
void* __cudaRegisterFatBinary() {
  return &cuda();
}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
char __cudaInitModule() {
  return 1;
}
}
// NOLINTEND(readability-*, bugprone-reserved-identifier, cppcoreguidelines-no-malloc)
