#include <cmath>
#include <cstdio>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/gpu/device.hpp>

#include "core/system.hpp"
#include "gpu/device_memory.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::gpu {

using namespace detail;

namespace {

constexpr std::size_t most_threads = 1024;
constexpr std::size_t most_threads_along_z = 64;
constexpr double most_items = 0x1p53;
constexpr std::size_t most_blocks_along_x = std::numeric_limits<int>::max();

std::unique_ptr<Driver> open_gpu(const DeviceBinding& binding, const DeviceOptions& options,
                                 int count) {
  const RankState& rank_state = binding.rank_state();
  int index = options.index.value_or(rank_state.rank_in_node % count);
  try {
    const std::optional<int> hosts = rank_state.has_host ? current_gpu() : std::nullopt;
    if (hosts && !options.index) index = *hosts;
    if (index < 0 || index >= count) throw DeviceFault(fmt::format("there are {}", count));
    return make_cuda_driver(index, hosts.has_value());
  } catch (const DeviceFault& fault) {
    throw Error(binding.fault(
        fmt::format("GPU {} of {} cannot be opened: {}", index, host_name(), fault.what())));
  }
}

std::unique_ptr<Driver> choose_driver(const DeviceBinding& binding, const DeviceOptions& options,
                                      bool has_gpu_code) {
  RankState& rank_state = binding.rank_state();
  const Backend backend = options.backend.value_or(rank_state.settings.device);
  if (backend == Backend::emulated) return make_emulated_driver();

  int count = 0;
  std::string reason = "the program's kernels were not compiled with nvcc";
  try {
    if (has_gpu_code || backend == Backend::cuda) count = gpu_count();
  } catch (const DeviceFault& fault) {
    reason = fault.what();
  }
  std::unique_ptr<Driver> driver = count > 0 ? open_gpu(binding, options, count) : nullptr;
  if (backend == Backend::cuda) {
    if (driver) return driver;
    throw Error(binding.fault(fmt::format(
        "the device is to be cuda, but {} has no GPU to use: {}; BSP_DEVICE=emulated runs the "
        "kernels on the host",
        host_name(), reason)));
  }
  // Every node that falls back to emulation reports it, since one slow node slows the whole job.
  const bool prints = rank_state.rank == 0 || (!driver && rank_state.rank_in_node == 0);
  if (prints && !std::exchange(rank_state.has_named_device, true)) {
    fmt::print(stderr, "bsp: BSP_DEVICE=auto chose {} on {}: {}\n", driver ? "cuda" : "emulated",
               host_name(), driver ? driver->name() : reason);
  }
  return driver ? std::move(driver) : make_emulated_driver();
}

Launch::Shape as_numbers(Shape shape) {
  return {static_cast<double>(shape.x), static_cast<double>(shape.y), static_cast<double>(shape.z)};
}

double product(Shape shape) {
  const auto [x, y, z] = as_numbers(shape);
  return x * y * z;
}

void choose_blocks(Dispatch& dispatch, int dimensions) {
  constexpr std::array<Shape, 3> blocks{{{256, 1, 1}, {32, 8, 1}, {32, 4, 2}}};
  dispatch.block = blocks.at(dimensions - 1);
  // With two rows a thread, a stencil has more loads in flight and fetches fewer rows twice.
  // Smaller launches need all their threads to fill a card.
  const Shape items = dispatch.items;
  if (dimensions > 1 && items.x >= 128 && items.y >= 32 && product(items) >= 0x1p22) {
    dispatch.block = {64, 4, 1};
    dispatch.rows_per_thread = 2;
  }
}

/// Returns why the launch is invalid, or an empty string if it is valid.
std::string complaint_about(const Kernel& kernel, Shape items, Shape block, int dimensions) {
  if (!(kernel.flops >= 0 && kernel.bytes >= 0 && std::isfinite(kernel.flops + kernel.bytes)))
    return "its flops and bytes must be finite and at least 0";
  if (!(kernel.branch_efficiency > 0 && kernel.branch_efficiency <= 1))
    return "its branch efficiency must be above 0 and at most 1";
  if (kernel.stride == 0 || kernel.registers < 1)
    return "its stride and registers must be at least 1";
  if (product(block) < 1 || product(block) > most_threads || block.z > most_threads_along_z)
    return fmt::format("a block has 1 to {} threads, and at most {} along z", most_threads,
                       most_threads_along_z);
  if ((dimensions < 2 && block.y > 1) || (dimensions < 3 && block.z > 1))
    return "its block has more dimensions than its items";
  if (kernel.tile.x > 0 && product(kernel.tile) == 0) return "its tile is empty";
  if (product(items) > most_items || items.x / block.x >= most_blocks_along_x) {
    return fmt::format("it cannot have {} x {} x {} items", index_text(items.x),
                       index_text(items.y), index_text(items.z));
  }
  return "";
}

bool is_also_read(const DeviceAccess& written, std::span<const DeviceAccess> accesses) {
  return std::ranges::any_of(accesses, [&](const DeviceAccess& other) {
    return other.memory == written.memory && other.intent != AccessMode::overwrite &&
           other.first < written.first + written.count && written.first < other.first + other.count;
  });
}

Launch launch_of(const Kernel& kernel, const Dispatch& dispatch,
                 std::span<const DeviceAccess> accesses) {
  std::size_t element_bytes = 0;
  for (const DeviceAccess& access : accesses)
    element_bytes = std::max(element_bytes, access.memory->element_bytes());
  Shape tile = dispatch.block;
  tile.y *= dispatch.rows_per_thread;
  return {.flops = kernel.flops,
          .bytes = kernel.bytes,
          .items = as_numbers(dispatch.items),
          .tile = as_numbers(kernel.tile.x > 0 ? kernel.tile : tile),
          .threads = product(dispatch.block),
          .shared_bytes = static_cast<double>(kernel.shared_bytes),
          .registers = static_cast<double>(kernel.registers),
          .branch_efficiency = kernel.branch_efficiency,
          .stride = static_cast<double>(kernel.stride),
          .element_bytes = static_cast<double>(accesses.empty() ? sizeof(double) : element_bytes)};
}

void start_kernel(DeviceQueue& queue, std::string_view name, bool is_submitted, Dispatch& dispatch,
                  FunctionRef<void(Dispatch&)> start) {
  Driver& driver = queue.driver();
  dispatch.stream = driver.stream();
  if (!is_submitted) {
    start(dispatch);
  } else if (queue.is_emulated()) {
    queue.emulate([&] { start(dispatch); });
  } else {
    driver.submit([&] { start(dispatch); });
  }
  if (dispatch.failure != nullptr)
    throw DeviceFault(fmt::format("{} (its launch)", dispatch.failure));
  if (dispatch.on_host) driver.launch_on_host(name, std::move(dispatch.on_host));
}

}  // namespace

Device::Device(World& world, const DeviceOptions& options, bool has_gpu_code) {
  const DeviceBinding binding(world);
  queue_ = std::make_shared<DeviceQueue>(
      binding, choose_driver(binding, options, has_gpu_code),
      options.memory_bytes.value_or(std::numeric_limits<std::size_t>::max()));
}

bool Device::is_emulated() const {
  return unless_moved_from(queue_).is_emulated();
}

std::string Device::name() const {
  return is_emulated() ? "emulated" : queue_->driver().name();
}

void Device::wait() {
  unless_moved_from(queue_).before_sync();
}

void Device::run(const Request& request, std::span<DeviceAccess> accesses,
                 FunctionRef<void(Dispatch&)> start) {
  DeviceQueue& queue = unless_moved_from(queue_);
  const auto& [kernel, form, items, dimensions, result] = request;
  Dispatch dispatch{.items = items,
                    .block = kernel.block,
                    .registers = queue.is_recording() ? kernel.registers : 0};
  if (form == Form::reduction) {
    dispatch.block = {reducing_threads};
  } else if (kernel.block.x == 0) {
    choose_blocks(dispatch, dimensions);
  }
  std::string complaint =
      complaint_about(kernel, items, dispatch.block, form == Form::submitted ? 3 : dimensions);
  for (const DeviceAccess& access : accesses) {
    if (&access.memory->queue() != &queue)
      complaint = access.memory->name() + " is on another Device";
  }
  if (!complaint.empty())
    throw UsageError(queue.fault(fmt::format("kernel {}: {}", excerpt(kernel.name), complaint)));
  if (form != Form::submitted && product(items) == 0) return;

  queue.wait_if_long();
  const std::string_view name = kernel.name;
  for (DeviceAccess& access : accesses) access.memory->provide(access, name);
  Launch launch = launch_of(kernel, dispatch, accesses);
  if (form == Form::reduction) {
    const double blocks =
        std::min<double>(std::ceil(product(items) / reducing_threads), most_reducing_blocks);
    dispatch.block_count = static_cast<unsigned>(blocks);
    dispatch.partials = queue.device_staging(dispatch.block_count * result.size());
    dispatch.finished_count = queue.counter();
    launch.items = {product(items), 1, 1};
    launch.tile = {std::max<double>(reducing_threads, std::ceil(product(items) / blocks)), 1, 1};
    launch.shared_bytes = static_cast<double>(reducing_threads * result.size());
  }
  for (const DeviceAccess& access : accesses)
    access.memory->mark_written(access, name, is_also_read(access, accesses));

  queue.enqueue({GpuOperation::Kind::kernel, std::string(name), launch},
                [&](GpuOperation& operation) {
                  start_kernel(queue, name, form == Form::submitted, dispatch, start);
                  if (dispatch.registers > 0) operation.launch.registers = dispatch.registers;
                });
  if (form != Form::reduction) return;

  std::byte* room = queue.pinned_staging(result.size());
  queue.copy(GpuOperation::Kind::d2h, room, {dispatch.partials, result.size()}, name);
  queue.then([room, to = request.result] { copy_bytes(to.data(), {room, to.size()}); });
  queue.wait();
}

}  // namespace bsp::gpu
