#include <cmath>
#include <limits>

#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>
#include <bsp/gpu/algorithms.hpp>

#include "gpu/device_memory.hpp"
#include "gpu/emulation/emulated_launch.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

using gpu::Kernel;
using gpu::Shape;
using LaunchForm = KernelRequest::Form;

constexpr std::size_t most_threads = 1024;
constexpr std::size_t most_threads_along_z = 64;
constexpr double most_items = 0x1p53;
constexpr std::size_t most_blocks_along_x = std::numeric_limits<int>::max();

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

bool overlap(const DeviceAccess& one, const DeviceAccess& other) {
  return one.memory == other.memory && other.first < one.first + one.count &&
         one.first < other.first + other.count;
}

bool is_also_read(const DeviceAccess& written, std::span<const DeviceAccess> accesses) {
  return std::ranges::any_of(accesses, [&](const DeviceAccess& other) {
    return other.intent != AccessMode::overwrite && overlap(written, other);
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

void require_valid(const DeviceQueue& queue, const KernelRequest& request, Shape block,
                   std::span<const DeviceAccess> accesses) {
  std::string complaint =
      complaint_about(request.kernel, request.items, block,
                      request.form == LaunchForm::submitted ? 3 : request.dimensions);
  for (const DeviceAccess& access : accesses) {
    if (&access.memory->queue() != &queue)
      complaint = access.memory->name() + " is on another Device";
  }
  if (complaint.empty()) return;
  throw UsageError(
      queue.fault(fmt::format("kernel {}: {}", excerpt(request.kernel.name), complaint)));
}

void prepare_reduction(Dispatch& dispatch, Launch& launch, std::size_t value_bytes) {
  const double items = product(dispatch.items);
  const double blocks = std::min<double>(std::ceil(items / reducing_threads), most_reducing_blocks);
  dispatch.block_count = static_cast<unsigned>(blocks);
  dispatch.partials = dispatch.queue->device_staging(dispatch.block_count * value_bytes);
  dispatch.finished_count = dispatch.queue->counter();
  launch.items = {items, 1, 1};
  launch.tile = {std::max<double>(reducing_threads, std::ceil(items / blocks)), 1, 1};
  launch.shared_bytes = static_cast<double>(reducing_threads * value_bytes);
}

/// Each is whole, and listed once, so that ranges that overlap are watched together.
std::vector<WrittenArray> written_arrays(std::span<const DeviceAccess> accesses) {
  std::vector<WrittenArray> arrays;
  for (const DeviceAccess& access : accesses) {
    const DeviceMemory* memory = access.memory;
    const MutableBytes bytes = memory->device_bytes({0, memory->size()});
    const auto start = [](const WrittenArray& array) { return array.bytes.data(); };
    if (access.intent == AccessMode::read || std::ranges::count(arrays, bytes.data(), start) > 0)
      continue;
    arrays.push_back({bytes, memory->element_bytes(),
                      [memory](std::size_t index) { return memory->element_text(index); }});
  }
  return arrays;
}

void start_kernel(const KernelRequest& request, std::span<const DeviceAccess> accesses,
                  Dispatch& dispatch, FunctionRef<void(Dispatch&)> start) {
  DeviceQueue& queue = *dispatch.queue;
  Driver& driver = queue.driver();
  dispatch.stream = driver.stream();
  if (request.form != LaunchForm::submitted) {
    start(dispatch);
  } else if (queue.is_emulated()) {
    queue.block_on([&] {
      driver.wait();
      start(dispatch);
    });
  } else {
    driver.submit([&] { start(dispatch); });
  }
  if (dispatch.failure != nullptr)
    throw DeviceFault(fmt::format("{} (its launch)", dispatch.failure));
  if (!dispatch.on_host) return;
  driver.launch_on_host(
      request.kernel.name,
      EmulatedLaunch{std::string(request.kernel.name), request.items, request.dimensions,
                     std::vector(request.origin.begin(), request.origin.end()),
                     written_arrays(accesses), queue.binding().rank_state().settings.check,
                     std::move(dispatch.on_host)});
}

}  // namespace

void run_kernel(DeviceQueue& queue, const KernelRequest& request, std::span<DeviceAccess> accesses,
                FunctionRef<void(Dispatch&)> start) {
  const Kernel& kernel = request.kernel;
  const MutableBytes result = request.result;
  Dispatch dispatch{.queue = &queue,
                    .items = request.items,
                    .block = kernel.block,
                    .registers = queue.is_recording() ? kernel.registers : 0};
  if (request.form == LaunchForm::reduction) {
    dispatch.block = {reducing_threads};
  } else if (kernel.block.x == 0) {
    choose_blocks(dispatch, request.dimensions);
  }
  require_valid(queue, request, dispatch.block, accesses);
  if (request.form != LaunchForm::submitted && product(request.items) == 0) return;

  queue.wait_if_long();
  const DeviceQueue::WaitScope emulating = queue.emulation_scope();
  const std::string_view name = kernel.name;
  for (DeviceAccess& access : accesses) access.memory->provide(access, name);
  Launch launch = launch_of(kernel, dispatch, accesses);
  if (request.form == LaunchForm::reduction) {
    prepare_reduction(dispatch, launch, result.size());
  } else if (!result.empty()) {
    dispatch.partials = queue.device_staging(result.size());
  }
  for (const DeviceAccess& access : accesses)
    access.memory->mark_written(access, name, is_also_read(access, accesses));

  queue.enqueue({GpuOperation::Kind::kernel, std::string(name), launch},
                [&](GpuOperation& operation) {
                  start_kernel(request, accesses, dispatch, start);
                  if (dispatch.registers > 0) operation.launch.registers = dispatch.registers;
                });
  if (result.empty()) return;

  std::byte* room = queue.pinned_staging(result.size());
  queue.copy(GpuOperation::Kind::d2h, room, {dispatch.partials, result.size()}, name);
  queue.then([room, result] { copy_bytes(result.data(), {room, result.size()}); });
  queue.wait();
}

std::byte* workspace(Dispatch& dispatch, std::size_t size_bytes) {
  return dispatch.queue->workspace(size_bytes);
}

void require_operands(std::string_view call, const DeviceAccess& one, const DeviceAccess& other,
                      bool may_be_same) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(one.memory->queue().fault(fmt::format("{} was given {}", call, cause)));
  };
  if (one.count != other.count) {
    refuse(fmt::format("{} elements of {} first, and then {} of {}; the two must be equally long",
                       one.count, one.memory->name(), other.count, other.memory->name()));
  }
  if (overlap(one, other) && !(may_be_same && one.first == other.first))
    refuse(fmt::format("two ranges of {} that overlap", one.memory->name()));
}

}  // namespace bsp::detail
