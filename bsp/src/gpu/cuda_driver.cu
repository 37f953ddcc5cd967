#include <algorithm>
#include <cstdint>
#include <vector>

#include <dlfcn.h>

#include <bsp/gpu/detail/cuda_kernels.cuh>

#include "gpu/cuda_result.cuh"

namespace bsp::detail {
namespace {

constexpr unsigned packing_threads = 256;

/// A thread moves one Word of an element, so that wide elements are coalesced too.
template <class Word>
__global__ void move_words(Packing packing) {
  const std::size_t words = packing.element_bytes / sizeof(Word);
  const std::size_t place = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  if (place >= packing.count * words) return;
  const std::size_t i = words == 1 ? place : place / words;
  const std::size_t index =
      packing.indices != nullptr ? packing.indices[i] : packing.first + (i * packing.stride);
  Word& spread = reinterpret_cast<Word*>(packing.array)[(index * words) + (place - (i * words))];
  Word& packed = reinterpret_cast<Word*>(packing.packed)[place];
  if (packing.direction == Packing::Direction::pack) {
    packed = spread;
  } else {
    spread = packed;
  }
}

template <class Word>
bool try_to_move(const Packing& packing, cudaStream_t stream) {
  const auto address = reinterpret_cast<std::uintptr_t>(packing.array);
  if ((packing.element_bytes | address) % sizeof(Word) != 0) return false;
  const std::size_t count = packing.count * (packing.element_bytes / sizeof(Word));
  const auto blocks = static_cast<unsigned>((count + packing_threads - 1) / packing_threads);
  check_cuda(launch_kernel(move_words<Word>, blocks, packing_threads, stream, packing),
             "the launch of the packing kernel");
  return true;
}

/// Makes a GPU the calling thread's for a scope. Ranks that share a thread may use different ones.
class CurrentGpu {
 public:
  CurrentGpu(int index, bool restores) : previous_(index), index_(index) {
    if (restores) check_cuda(cudaGetDevice(&previous_), "cudaGetDevice");
    check_cuda(cudaSetDevice(index), "cudaSetDevice");
  }
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu() {
    if (previous_ != index_) cuda_succeeds(cudaSetDevice(previous_));
  }

 private:
  int previous_;
  int index_;
};

class CudaDriver final : public Driver {
 public:
  CudaDriver(int index, bool restores_current)
      : index_(index), restores_current_(restores_current) {
    const CurrentGpu current(index, restores_current);
    check_cuda(cudaGetDeviceProperties(&properties_, index), "cudaGetDeviceProperties");
    // A blocking stream synchronises with the default stream, which callers use on memory that an
    // Array wraps.
    check_cuda(cudaStreamCreate(&stream_), "cudaStreamCreate");
  }

  ~CudaDriver() override {
    for (cudaEvent_t event : events_) cuda_succeeds(cudaEventDestroy(event));
    cuda_succeeds(cudaStreamDestroy(stream_));
  }

  [[nodiscard]] std::string name() const override { return properties_.name; }
  [[nodiscard]] std::size_t memory_bytes() const override { return properties_.totalGlobalMem; }

  [[nodiscard]] gpu::Stream stream() const override { return stream_; }

  void while_current(FunctionRef<void()> work) override {
    const CurrentGpu current(index_, restores_current_);
    work();
  }

  [[nodiscard]] Allocation allocate(std::size_t size_bytes) override {
    std::byte* data = nullptr;
    const cudaError_t result = cudaMalloc(&data, size_bytes);
    if (result != cudaErrorMemoryAllocation) check_cuda(result, "cudaMalloc");
    if (!cuda_succeeds(result)) return nullptr;
    return {data, [](std::byte* block) { cuda_succeeds(cudaFree(block)); }};
  }

  [[nodiscard]] Allocation allocate_pinned(std::size_t size_bytes) override {
    std::byte* data = nullptr;
    if (!cuda_succeeds(cudaMallocHost(&data, size_bytes))) return nullptr;
    return {data, [](std::byte* block) { cuda_succeeds(cudaFreeHost(block)); }};
  }

  [[nodiscard]] Allocation pin(MutableBytes bytes) override {
    if (!cuda_succeeds(cudaHostRegister(bytes.data(), bytes.size(), cudaHostRegisterDefault)))
      return nullptr;
    return {bytes.data(), [this](std::byte* block) {
              cuda_succeeds(cudaStreamSynchronize(stream_));
              cuda_succeeds(cudaHostUnregister(block));
            }};
  }

  void copy(std::byte* to, Bytes from) override {
    check_cuda(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyDefault, stream_),
               "cudaMemcpyAsync");
  }

  void zero(MutableBytes on_device) override {
    check_cuda(cudaMemsetAsync(on_device.data(), 0, on_device.size(), stream_), "cudaMemsetAsync");
  }

  void poison(MutableBytes /*bytes*/) override {}

  void pack(const Packing& packing) override {
    if (!try_to_move<std::uint64_t>(packing, stream_) &&
        !try_to_move<std::uint32_t>(packing, stream_))
      try_to_move<std::uint8_t>(packing, stream_);
  }

  void launch_on_host(std::string_view kernel, std::function<void()> /*body*/) override {
    throw DeviceFault("it has no code for a GPU; compile its file with nvcc", std::string(kernel));
  }

  void submit(FunctionRef<void()> call) override {
    Dispatch dispatch;
    submit_to_gpu(dispatch, call);
    if (dispatch.failure != nullptr) throw DeviceFault(dispatch.failure);
  }

  std::size_t mark() override {
    if (mark_count_ == events_.size()) {
      events_.reserve(std::max<std::size_t>(events_.capacity(), 2 * mark_count_ + 1));
      cudaEvent_t event = nullptr;
      check_cuda(cudaEventCreate(&event), "cudaEventCreate");
      events_.push_back(event);
    }
    check_cuda(cudaEventRecord(events_[mark_count_], stream_), "cudaEventRecord");
    return mark_count_++;
  }

  void wait() override {
    mark_count_ = 0;
    check_cuda(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
  }

  [[nodiscard]] double seconds_between(std::size_t first_mark, std::size_t last_mark) override {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, events_[first_mark], events_[last_mark]),
               "cudaEventElapsedTime");
    return milliseconds / 1e3;
  }

 private:
  int index_;
  bool restores_current_;
  cudaDeviceProp properties_{};
  cudaStream_t stream_ = nullptr;
  std::vector<cudaEvent_t> events_;
  std::size_t mark_count_ = 0;
};

}  // namespace

int gpu_count() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  int version = 0;
  // Without any driver, CUDA says that the driver is too old.
  if (result == cudaErrorInsufficientDriver && cuda_succeeds(cudaDriverGetVersion(&version)) &&
      version == 0)
    throw DeviceFault("no NVIDIA driver is installed");
  check_cuda(result, "cudaGetDeviceCount");
  if (count == 0) throw DeviceFault("CUDA sees no device");
  return count;
}

std::optional<int> current_gpu() {
  // The runtime answers 0 for a thread that has chosen no GPU. Only the driver tells the two apart.
  if (void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD)) {
    auto* current_context = reinterpret_cast<int (*)(void**)>(dlsym(library, "cuCtxGetCurrent"));
    void* context = nullptr;
    const bool has_none = current_context(&context) != 0 || context == nullptr;
    dlclose(library);
    if (has_none) return std::nullopt;
  }
  int index = 0;
  check_cuda(cudaGetDevice(&index), "cudaGetDevice");
  return index;
}

std::unique_ptr<Driver> make_cuda_driver(int index, bool restores_current) {
  return std::make_unique<CudaDriver>(index, restores_current);
}

}  // namespace bsp::detail
