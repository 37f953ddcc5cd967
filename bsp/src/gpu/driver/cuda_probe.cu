#include <algorithm>
#include <array>

#include <bsp/core/error.hpp>
#include <bsp/core/function_ref.hpp>
#include <bsp/gpu/probe.hpp>

#include "gpu/driver/cuda_result.cuh"

namespace bsp::detail {
namespace {

constexpr unsigned threads = 256;
constexpr int chains = 8;
constexpr int rounds = 4096;

__global__ void do_nothing() {}

/// Zeros would flatter a card that compresses memory, or that saves power on bits that do not flip.
__global__ void fill_words(double* words) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  words[i] = sin(static_cast<double>(i));
}

__global__ void copy_words(const double* from, double* to) {
  const std::size_t i = (std::size_t{blockIdx.x} * blockDim.x) + threadIdx.x;
  to[i] = from[i];
}

/// The chains do not depend on each other, so that one thread keeps a pipeline full.
template <class Real>
__global__ void multiply_and_add(Real factor, Real* results) {
  Real values[chains];
  for (int chain = 0; chain < chains; ++chain) values[chain] = threadIdx.x + chain;
#pragma unroll 32
  for (int round = 0; round < rounds; ++round) {
    for (Real& value : values) value = (value * factor) + factor;
  }
  Real sum = 0;
  for (const Real value : values) sum += value;
  results[(blockIdx.x * blockDim.x) + threadIdx.x] = sum;
}

/// Returns the median time of `operation` after one warm-up run, measured with events as the
/// ledger's times are.
double seconds_of(Driver& driver, FunctionRef<void()> operation) {
  std::array<double, 15> times{};
  operation();
  driver.wait();
  for (double& time : times) {
    const std::size_t start = driver.mark();
    operation();
    check_cuda(cudaGetLastError(), "a launch of the probe");
    const std::size_t end = driver.mark();
    driver.wait();
    time = driver.seconds_between(start, end);
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

Gpu describe(int index) {
  cudaDeviceProp card{};
  check_cuda(cudaGetDeviceProperties(&card, index), "cudaGetDeviceProperties");
  Gpu gpu;
  gpu.name = card.name;
  gpu.source = "bsp probe --gpu";
  gpu.is_measured = true;
  gpu.memory_bytes = static_cast<double>(card.totalGlobalMem);
  gpu.sms = card.multiProcessorCount;
  gpu.warp_size = card.warpSize;
  gpu.max_warps = card.maxThreadsPerMultiProcessor / card.warpSize;
  gpu.max_blocks = card.maxBlocksPerMultiProcessor;
  gpu.registers = card.regsPerMultiprocessor;
  gpu.shared_bytes = static_cast<int>(card.sharedMemPerMultiprocessor);
  gpu.shared_unit_bytes = card.major >= 8 ? 128 : 256;
  gpu.shared_reserved_bytes = static_cast<int>(card.reservedSharedMemPerBlock);
  return gpu;
}

Allocation require(Allocation block) {
  if (!block) throw DeviceFault("there is too little free memory");
  return block;
}

void measure_link(Gpu& gpu, Driver& driver, std::byte* on_device, std::size_t size_bytes) {
  const Allocation host = require(driver.allocate_pinned(size_bytes));
  const auto in = [&](std::size_t size) {
    return seconds_of(driver, [&] { driver.copy(on_device, {host.get(), size}); });
  };
  const auto out = [&](std::size_t size) {
    return seconds_of(driver, [&] { driver.copy(host.get(), {on_device, size}); });
  };
  driver.copy(host.get(), {on_device, size_bytes});
  gpu.alpha_seconds = (in(8) + out(8)) / 2;
  gpu.h2d_bandwidth = static_cast<double>(size_bytes) / (in(size_bytes)-gpu.alpha_seconds);
  gpu.d2h_bandwidth = static_cast<double>(size_bytes) / (out(size_bytes) - gpu.alpha_seconds);
}

void measure_memory(Gpu& gpu, Driver& driver, double* data, std::size_t size_bytes) {
  const auto blocks = static_cast<unsigned>(size_bytes / sizeof(double) / 2 / threads);
  const std::size_t count = std::size_t{blocks} * threads;
  const auto bandwidth = [&](std::size_t shared_bytes) {
    const double seconds = seconds_of(driver, [&] {
      copy_words<<<blocks, threads, shared_bytes, driver.stream()>>>(data, data + count);
    });
    return 2.0 * sizeof(double) * static_cast<double>(count) / (seconds - gpu.launch_seconds);
  };
  gpu.bandwidth = bandwidth(0);

  // Shared memory that a block asks for and leaves unused keeps other blocks off its SM.
  const int third = gpu.shared_bytes / 3;
  check_cuda(cudaFuncSetAttribute(copy_words, cudaFuncAttributeMaxDynamicSharedMemorySize, third),
             "cudaFuncSetAttribute");
  int resident = 0;
  check_cuda(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, copy_words, threads, third),
             "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  const double occupancy = static_cast<double>(resident) * threads / gpu.warp_size / gpu.max_warps;
  gpu.saturating_occupancy = std::clamp(occupancy * gpu.bandwidth / bandwidth(third), 0.05, 1.0);
}

template <class Real>
double measure_flops(const Gpu& gpu, Driver& driver, std::byte* room) {
  const unsigned blocks = 32 * gpu.sms;
  const double seconds = seconds_of(driver, [&] {
    multiply_and_add<<<blocks, threads, 0, driver.stream()>>>(Real{0.5},
                                                              reinterpret_cast<Real*>(room));
  });
  return 2.0 * chains * rounds * threads * blocks / (seconds - gpu.launch_seconds);
}

Gpu measure(Driver& driver, int index) {
  Gpu gpu = describe(index);
  // The buffer must be far larger than the caches.
  const std::size_t size_bytes = std::min(driver.memory_bytes() / 8, std::size_t{2} << 30);
  const Allocation room = require(driver.allocate(size_bytes));
  fill_words<<<size_bytes / sizeof(double) / threads, threads, 0, driver.stream()>>>(
      reinterpret_cast<double*>(room.get()));

  gpu.launch_seconds = seconds_of(driver, [&] { do_nothing<<<1, 1, 0, driver.stream()>>>(); });
  measure_link(gpu, driver, room.get(), size_bytes / 8);
  measure_memory(gpu, driver, reinterpret_cast<double*>(room.get()), size_bytes);
  gpu.fp64 = measure_flops<double>(gpu, driver, room.get());
  gpu.fp32 = measure_flops<float>(gpu, driver, room.get());
  return gpu;
}

}  // namespace
}  // namespace bsp::detail

bsp::Gpu bsp::gpu::probe(int index) {
  try {
    if (index < 0 || index >= detail::gpu_count())
      throw detail::DeviceFault("none has that number");
    const auto driver = detail::make_cuda_driver({index, detail::current_gpu()});
    Gpu gpu;
    driver->while_current([&] { gpu = detail::measure(*driver, index); });
    return gpu;
  } catch (const detail::DeviceFault& fault) {
    throw Error(std::string("there is no GPU to measure: ") + fault.what());
  }
}
