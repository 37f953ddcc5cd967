#include <fmt/format.h>

#include <bsp/core/error.hpp>
#include <bsp/gpu/detail/device_array.hpp>
#include <bsp/runtime/detail/array_handle.hpp>

#include "gpu/device_memory.hpp"

namespace bsp::detail {
namespace {

/// The Array that other ranks' requests address: the host mirror of a DeviceMemory.
class HostSide : public ArrayHandle {
 public:
  HostSide(World& world, DeviceMemory& memory, const DeviceArray::Parameters& making)
      : ArrayHandle(world, ContainerKind::array, making.elements.type, making.elements.location) {
    rebind(memory.host_bytes({0, memory.size()}));
    container("making").accumulator = making.accumulator;
    container("making").on_device = &memory;
  }

  using ArrayHandle::container_for_request;
};

void require_match(const DeviceMemory& memory, const char* call, const Selection& remote,
                   const DeviceSlice& slice) {
  memory.require_stride(call, remote.stride);
  require_usable(slice, memory, call);
  if (remote.count != slice.places.count) {
    memory.throw_usage(fmt::format("{}_indexed on {} has {} indices but {} values", call,
                                   memory.name(), remote.count, slice.places.count));
  }
}

}  // namespace

struct DeviceArray::State {
  explicit State(DeviceElements made) : elements(std::move(made)), memory(&elements.memory()) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    if (has_waiting_puts) memory->queue().wait_quietly();
  }

  /// Returns the handle for a request to `rank`. Throws UsageError if the array is local, its World
  /// is gone, or there is no such rank.
  HostSide& shared(int rank, const char* call) {
    if (!host_side)
      memory->throw_usage(fmt::format("{} on {}, which is local", call, memory->name()));
    std::ignore = host_side->container_for_request(rank, call);
    return *host_side;
  }

  DeviceElements elements;
  DeviceMemory* memory;
  std::optional<HostSide> host_side;
  bool has_waiting_puts = false;
};

DeviceArray::DeviceArray(gpu::Device& device, const Parameters& making)
    : state_(std::make_unique<State>(DeviceElements(device, making.elements))) {
  const DeviceQueue& queue = *device.queue();
  if (making.is_local) return;
  std::optional<World> devices_world;
  World& world =
      making.world != nullptr ? *making.world : devices_world.emplace(queue.binding().world());
  if (!queue.binding().shares_context_with(world))
    state_->memory->throw_usage("a gpu::Array's World and Device belong to different Contexts");
  state_->host_side.emplace(world, *state_->memory, making);
}

DeviceArray::DeviceArray(DeviceArray&& other) noexcept = default;
DeviceArray& DeviceArray::operator=(DeviceArray&& other) noexcept = default;
DeviceArray::~DeviceArray() = default;

DeviceArray::State& DeviceArray::state() const {
  if (!state_) throw UsageError("use of a gpu::Array that has been moved from");
  return *state_;
}

const DeviceElements& DeviceArray::elements() const {
  return state().elements;
}

void DeviceArray::resize(std::size_t size) {
  State& own = state();
  own.memory->resize(size);
  if (own.host_side) own.host_side->rebind(own.memory->host_bytes({0, size}));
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
  const auto fetched = values.memory->stage(values.places);
  own.has_waiting_puts = true;
  own.memory->queue().then([&own, &handle, rank, remote = std::move(remote), fetched, adds] {
    const Bytes staged = *fetched;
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
