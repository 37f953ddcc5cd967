#include <cstdio>
#include <cstdlib>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/gpu/device.hpp>

#include "core/system.hpp"
#include "gpu/device_queue.hpp"

namespace bsp::gpu {

using namespace detail;

namespace {

std::unique_ptr<Driver> open_gpu(const DeviceBinding& binding, const DeviceOptions& options,
                                 int count) {
  const RankState& rank_state = binding.rank_state();
  GpuChoice choice{.index = options.index.value_or(rank_state.gpu_turn % count),
                   .stream = options.stream};
  try {
    if (rank_state.has_host || options.stream) choice.hosts_index = current_gpu();
    if (choice.hosts_index && !options.index) choice.index = *choice.hosts_index;
    if (choice.index < 0 || choice.index >= count)
      throw DeviceFault(fmt::format("there are {}", count));
    return make_cuda_driver(choice);
  } catch (const DeviceFault& fault) {
    throw Error(binding.fault(
        fmt::format("GPU {} of {} cannot be opened: {}", choice.index, host_name(), fault.what())));
  }
}

bool has_slurm_given_gpus() {
  const char* count = std::getenv("SLURM_GPUS_ON_NODE");
  return count != nullptr && std::strtol(count, nullptr, 10) > 0;
}

std::unique_ptr<Driver> choose_driver(const DeviceBinding& binding, const DeviceOptions& options,
                                      bool has_gpu_code) {
  RankState& rank_state = binding.rank_state();
  const Backend backend = options.backend.value_or(rank_state.settings.device);
  if (backend == Backend::emulated) return make_emulated_driver();

  int count = 0;
  std::string reason = "the program's kernels were not compiled with nvcc";
  const auto refusal = [&](std::string_view wish) {
    return Error(binding.fault(fmt::format(
        "{}, but {} has no GPU to use: {}; BSP_DEVICE=emulated runs the kernels on the host", wish,
        host_name(), reason)));
  };
  try {
    if (has_gpu_code || backend == Backend::cuda) count = gpu_count();
  } catch (const DeviceFault& fault) {
    reason = fault.what();
    if (backend == Backend::cuda) throw refusal("the device is to be cuda");
    if (dynamic_cast<const NoGpu*>(&fault) == nullptr) throw refusal("CUDA is installed");
    if (has_slurm_given_gpus()) throw refusal("Slurm has given this job GPUs");
  }
  std::unique_ptr<Driver> driver = count > 0 ? open_gpu(binding, options, count) : nullptr;
  if (driver) {
    rank_state.has_gpu = true;
  } else {
    rank_state.emulation_reason = host_name() + ": " + reason;
  }
  const bool prints = rank_state.rank == 0 || (!driver && rank_state.rank_in_node == 0);
  if (backend != Backend::cuda && prints && !std::exchange(rank_state.has_named_device, true)) {
    fmt::print(stderr, "bsp: BSP_DEVICE=auto chose {} on {}: {}\n", driver ? "cuda" : "emulated",
               host_name(), driver ? driver->name() : reason);
  }
  return driver ? std::move(driver) : make_emulated_driver();
}

}  // namespace

Device::Device(World& world, const DeviceOptions& options, bool has_gpu_code) {
  const DeviceBinding binding(world);
  queue_ = std::make_shared<DeviceQueue>(
      binding, choose_driver(binding, options, has_gpu_code),
      options.memory_bytes.value_or(std::numeric_limits<std::size_t>::max()));
}

const std::shared_ptr<DeviceQueue>& Device::queue() const {
  if (!queue_) throw UsageError("use of a gpu::Device that has been moved from");
  return queue_;
}

bool Device::is_emulated() const {
  return queue()->is_emulated();
}

std::string Device::name() const {
  return is_emulated() ? "emulated" : queue_->driver().name();
}

Stream Device::stream() const {
  return queue()->driver().stream();
}

void Device::wait() {
  queue()->before_sync();
}

void Device::require_box_count(const Kernel& kernel, std::size_t count, std::size_t most) const {
  if (count <= most) return;
  throw UsageError(queue()->fault(fmt::format("kernel {}: it has {} boxes, but the most is {}",
                                              excerpt(kernel.name), count, most)));
}

}  // namespace bsp::gpu
