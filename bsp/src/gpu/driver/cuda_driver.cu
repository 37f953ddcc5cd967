#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <bsp/gpu/detail/cuda_kernels.cuh>

#include "gpu/driver/cuda_library.hpp"
#include "gpu/driver/cuda_result.cuh"

namespace bsp::detail {
namespace {

constexpr unsigned packing_threads = 256;

using Packings = std::array<Packing, Packing::most_in_launch>;

/// A row of blocks does one Packing. A thread moves Words of elements, so that wide elements are
/// coalesced too.
template <class Word>
__global__ void move_words(Packing::Direction direction, Packings packings) {
  const Packing packing = packings[blockIdx.y];
  const std::size_t words = packing.element_bytes / sizeof(Word);
  for (std::size_t place = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
       place < packing.count * words; place += std::size_t{gridDim.x} * blockDim.x) {
    const std::size_t i = words == 1 ? place : place / words;
    const std::size_t index =
        packing.indices != nullptr ? packing.indices[i] : packing.first + (i * packing.stride);
    Word& spread = reinterpret_cast<Word*>(packing.array)[(index * words) + (place - (i * words))];
    Word& packed = reinterpret_cast<Word*>(packing.packed)[place];
    if (direction == Packing::Direction::pack) {
      packed = spread;
    } else {
      spread = packed;
    }
  }
}

template <class Word>
bool try_to_move(Packing::Direction direction, std::span<const Packing> packings,
                 cudaStream_t stream) {
  // Enough to fill any card, and few enough that those of a short Packing end at once.
  constexpr std::size_t most_blocks = 1024;
  std::size_t most_words = 1;
  for (const Packing& packing : packings) {
    const auto address = reinterpret_cast<std::uintptr_t>(packing.array);
    if ((packing.element_bytes | address) % sizeof(Word) != 0) return false;
    most_words = std::max(most_words, packing.count * (packing.element_bytes / sizeof(Word)));
  }
  Packings all{};
  std::copy(packings.begin(), packings.end(), all.begin());
  const dim3 grid(std::min(+most_blocks, (most_words + packing_threads - 1) / packing_threads),
                  packings.size());
  check_cuda(launch_kernel(move_words<Word>, grid, packing_threads, stream, direction, all),
             "the launch of the packing kernel");
  return true;
}

/// Says what to do, where the first launch would only say that there is no kernel image.
void require_code_for(const cudaDeviceProp& card) {
  cudaFuncAttributes attributes{};
  const cudaError_t result = cudaFuncGetAttributes(&attributes, move_words<std::uint64_t>);
  if (result != cudaErrorNoKernelImageForDevice && result != cudaErrorInvalidDeviceFunction)
    return check_cuda(result, "the loading of bsp's kernels");
  cuda_succeeds(result);
  const std::string architecture = std::to_string((10 * card.major) + card.minor);
  throw DeviceFault("bsp was built without code for the " + std::string(card.name) +
                    "; build it with CUDAARCHS=" + architecture +
                    ", and below 75 with a CUDA toolkit of version 12");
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
  explicit CudaDriver(const GpuChoice& choice) : choice_(choice) {
    const CurrentGpu current(choice.index, choice.hosts_index.has_value());
    check_cuda(cudaGetDeviceProperties(&properties_, choice.index), "cudaGetDeviceProperties");
    require_code_for(properties_);
    if (choice.stream) {
      // Null stands for the emulated device, so the default stream goes by its other name.
      stream_ = *choice.stream != nullptr ? *choice.stream : cudaStreamLegacy;
      return;
    }
    // A blocking stream synchronises with the default stream, which callers use on memory that an
    // Array wraps.
    check_cuda(cudaStreamCreate(&stream_), "cudaStreamCreate");
  }

  ~CudaDriver() override {
    for (cudaEvent_t event : events_) cuda_succeeds(cudaEventDestroy(event));
    if (!choice_.stream) cuda_succeeds(cudaStreamDestroy(stream_));
  }

  [[nodiscard]] std::string name() const override { return properties_.name; }
  [[nodiscard]] std::size_t memory_bytes() const override { return properties_.totalGlobalMem; }

  [[nodiscard]] gpu::Stream stream() const override { return stream_; }

  void while_current(FunctionRef<void()> work) override {
    const CurrentGpu current(choice_.index, choice_.hosts_index.has_value());
    work();
  }
  [[nodiscard]] bool stays_current() const override {
    return choice_.hosts_index.value_or(choice_.index) == choice_.index;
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

  void pack(Packing::Direction direction, std::span<const Packing> packings) override {
    if (!try_to_move<std::uint64_t>(direction, packings, stream_) &&
        !try_to_move<std::uint32_t>(direction, packings, stream_))
      try_to_move<std::uint8_t>(direction, packings, stream_);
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
    return seconds_between_events(events_[first_mark], events_[last_mark]);
  }

 private:
  GpuChoice choice_;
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
  const bool lacks_driver = result == cudaErrorStubLibrary ||
                            (result == cudaErrorInsufficientDriver &&
                             cuda_succeeds(cudaDriverGetVersion(&version)) && version == 0);
  if (lacks_driver || result == cudaErrorNoDevice || (result == cudaSuccess && count == 0)) {
    cuda_succeeds(result);
    throw NoGpu(lacks_driver ? "no NVIDIA driver is installed" : "CUDA sees no device");
  }
  check_cuda(result, "cudaGetDeviceCount");
  return count;
}

std::optional<int> current_gpu() {
  // The runtime answers 0 for a thread that has chosen no GPU. Only the driver tells the two apart.
  if (!has_cuda_context().value_or(true)) return std::nullopt;
  int index = 0;
  check_cuda(cudaGetDevice(&index), "cudaGetDevice");
  return index;
}

std::unique_ptr<Driver> make_cuda_driver(const GpuChoice& choice) {
  return std::make_unique<CudaDriver>(choice);
}

}  // namespace bsp::detail
