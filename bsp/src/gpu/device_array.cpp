#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

#include "gpu/device_memory.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

/// The Array that other ranks' requests address: the host mirror of a DeviceMemory.
class HostSide : public ArrayHandle {
 public:
  HostSide(World& world, DeviceMemory& memory, const DeviceArray::Parameters& making)
      : ArrayHandle(world, ContainerKind::array, making.type, making.location) {
    rebind(memory.host_bytes({0, memory.size()}));
    container("making").accumulator = making.accumulator;
    container("making").on_device = &memory;
  }

  using ArrayHandle::container_for_request;
};

[[noreturn]] void throw_usage(const DeviceMemory& memory, const std::string& cause) {
  throw UsageError(memory.queue().fault(cause));
}

Range checked_range(const DeviceMemory& memory, const char* call, std::size_t first,
                    std::optional<std::size_t> count) {
  if (first <= memory.size() && count.value_or(0) <= memory.size() - first)
    return {first, count.value_or(memory.size() - first)};
  throw_usage(memory, fmt::format("{} covers {} elements from {} on of {}, which has {} here", call,
                                  count ? index_text(*count) : "the", index_text(first),
                                  memory.name(), memory.size()));
}

void require_stride(const DeviceMemory& memory, const char* call, std::size_t stride) {
  if (static_cast<std::ptrdiff_t>(stride) > 0) return;
  throw_usage(memory, fmt::format("{} on {} has the stride {}, but it must be at least 1", call,
                                  memory.name(), index_text(stride)));
}

void require_match(const DeviceMemory& memory, const char* call, const Selection& remote,
                   const DeviceSlice& slice) {
  require_stride(memory, call, remote.stride);
  if (!slice.memory || &slice.memory->queue() != &memory.queue())
    throw_usage(memory, fmt::format("{} on {} needs a slice on its Device", call, memory.name()));
  if (remote.count != slice.places.count) {
    throw_usage(memory, fmt::format("{}_indexed on {} has {} indices but {} values", call,
                                    memory.name(), remote.count, slice.places.count));
  }
}

}  // namespace

Selection Selection::listed(const IndexList& list) {
  Selection places{.count = list.count, .indices = std::vector<std::size_t>(list.count)};
  for (std::size_t i = 0; i < list.count; ++i) places.indices[i] = list[i];
  return places;
}

struct DeviceArray::State {
  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (has_waiting_puts) memory->queue().wait_quietly();
  }

  /// Returns the handle for a request to `rank`. Throws UsageError if the array is local, its World
  /// is gone, or there is no such rank.
  HostSide& shared(int rank, const char* call) {
    if (!host_side)
      throw_usage(*memory, fmt::format("{} on {}, which is local", call, memory->name()));
    std::ignore = host_side->container_for_request(rank, call);
    return *host_side;
  }

  std::shared_ptr<DeviceMemory> memory;
  std::optional<HostSide> host_side;
  bool has_waiting_puts = false;
};

DeviceArray::DeviceArray(gpu::Device& device, const Parameters& making)
    : state_(std::make_unique<State>()) {
  DeviceQueue& queue = unless_moved_from(device.queue_);
  state_->memory = std::make_shared<DeviceMemory>(device.queue_, making);
  if (making.is_local) return;
  std::optional<World> devices_world;
  World& world =
      making.world != nullptr ? *making.world : devices_world.emplace(queue.binding().world());
  if (!queue.binding().shares_context_with(world))
    throw_usage(*state_->memory, "a gpu::Array's World and Device belong to different Contexts");
  state_->host_side.emplace(world, *state_->memory, making);
}

DeviceArray::DeviceArray(DeviceArray&& other) noexcept = default;
DeviceArray& DeviceArray::operator=(DeviceArray&& other) noexcept = default;
DeviceArray::~DeviceArray() = default;

DeviceArray::State& DeviceArray::state() const {
  if (!state_) throw UsageError("use of a gpu::Array that has been moved from");
  return *state_;
}

std::size_t DeviceArray::size() const {
  return state_ ? state_->memory->size() : 0;
}

DeviceAccess DeviceArray::access(AccessMode intent, std::size_t first,
                                 std::optional<std::size_t> count) const {
  constexpr std::array calls{"read", "update", "overwrite"};
  DeviceMemory& memory = *state().memory;
  const Range range = checked_range(memory, calls.at(static_cast<int>(intent)), first, count);
  return {&memory, range.first, range.count, intent};
}

MutableBytes DeviceArray::on_host(AccessMode intent, std::size_t first,
                                  std::optional<std::size_t> count) const {
  constexpr std::array calls{"host_read", "host_update", "host_overwrite"};
  DeviceMemory& memory = *state().memory;
  return memory.on_host(intent,
                        checked_range(memory, calls.at(static_cast<int>(intent)), first, count));
}

DeviceSlice DeviceArray::slice(Selection places) const {
  const DeviceMemory& memory = *state().memory;
  require_stride(memory, "slice", places.stride);
  for (const std::size_t index : places.indices) checked_range(memory, "select", index, 1);
  if (places.is_contiguous()) {
    checked_range(memory, "slice", places.first, places.count);
  } else if (places.indices.empty() && places.count > 0 &&
             (places.first >= memory.size() ||
              places.count - 1 > (memory.size() - 1 - places.first) / places.stride)) {
    throw_usage(
        memory,
        fmt::format("slice covers {} elements from {} on, {} apart, of {}, which has {} here",
                    index_text(places.count), index_text(places.first), places.stride,
                    memory.name(), memory.size()));
  }
  return {state().memory, std::move(places)};
}

void DeviceArray::put(int rank, Selection remote, const DeviceSlice& values) {
  send(rank, std::move(remote), values, false);
}

void DeviceArray::accumulate(int rank, std::size_t index, const DeviceSlice& values) {
  send(rank, {index, values.places.count}, values, true);
}

void DeviceArray::send(int rank, Selection remote, const DeviceSlice& values, bool adds) {
  State& own = state();
  const char* call = adds ? "accumulate" : "put";
  HostSide& handle = own.shared(rank, call);
  require_match(*own.memory, call, remote, values);
  if (remote.count == 0) return;
  const Bytes staged = values.memory->stage(values.places);
  own.has_waiting_puts = true;
  own.memory->queue().then([&own, &handle, rank, remote = std::move(remote), staged, adds] {
    own.has_waiting_puts = false;
    if (adds) {
      handle.accumulate(rank, remote.first, staged);
    } else if (!remote.indices.empty()) {
      handle.put_indexed(rank, IndexList(remote.indices), staged);
    } else if (remote.stride == 1) {
      handle.put(rank, remote.first, staged);
    } else {
      handle.put_strided(rank, remote.first, remote.stride, staged, 1);
    }
  });
}

void DeviceArray::get(int rank, const Selection& remote, const DeviceSlice& into) {
  HostSide& handle = state().shared(rank, "get");
  require_match(*state().memory, "get", remote, into);
  const Selection& local = into.places;
  if (local.count == 0) return;
  const auto room = [&](std::size_t first, std::size_t count) {
    return into.memory->host_bytes({first, count});
  };
  if (local.is_contiguous() && remote.is_contiguous()) {
    handle.get(rank, remote.first, room(local.first, local.count));
  } else if (local.indices.empty() && remote.indices.empty()) {
    handle.get_strided(rank, remote.first, remote.stride,
                       room(local.first, local[local.count - 1] + 1 - local.first), local.stride);
  } else if (local.is_contiguous()) {
    handle.get_indexed(rank, IndexList(remote.indices), room(local.first, local.count));
  } else {
    for (std::size_t i = 0; i < local.count; ++i) handle.get(rank, remote[i], room(local[i], 1));
  }
  into.memory->expect(handle.container_for_request(rank, "get"), local);
}

ArrayHandle& DeviceArray::handle(int rank, const char* call) {
  HostSide& handle = state().shared(rank, call);
  if (state().has_waiting_puts) state().memory->queue().wait();
  return handle;
}

}  // namespace bsp::detail
