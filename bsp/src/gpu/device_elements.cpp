#include <fmt/format.h>

#include <bsp/core/error.hpp>

#include "gpu/device_memory.hpp"
#include "runtime/channel/error_text.hpp"

namespace bsp::detail {
namespace {

Range checked_range(const DeviceMemory& memory, const char* call, std::size_t first,
                    std::optional<std::size_t> count) {
  if (first <= memory.size() && count.value_or(0) <= memory.size() - first)
    return {first, count.value_or(memory.size() - first)};
  memory.throw_usage(fmt::format("{} covers {} elements from {} on of {}, which has {} here", call,
                                 count ? index_text(*count) : "the", index_text(first),
                                 memory.name(), memory.size()));
}

}  // namespace

Selection Selection::listed(const IndexList& list) {
  Selection places{.count = list.count, .indices = std::vector<std::size_t>(list.count)};
  for (std::size_t i = 0; i < list.count; ++i) places.indices[i] = list[i];
  return places;
}

DeviceElements::DeviceElements(const gpu::Device& device, const Parameters& making)
    : memory_(std::make_shared<DeviceMemory>(device.queue(), making)) {}

DeviceMemory& DeviceElements::memory() const {
  if (!memory_) throw UsageError("use of a gpu::Array or gpu::Field that has been moved from");
  return *memory_;
}

std::size_t DeviceElements::size() const {
  return memory_ ? memory_->size() : 0;
}

DeviceAccess DeviceElements::access(AccessMode intent, std::size_t first,
                                    std::optional<std::size_t> count) const {
  constexpr std::array calls{"read", "update", "overwrite"};
  DeviceMemory& memory = this->memory();
  const Range range = checked_range(memory, calls.at(static_cast<int>(intent)), first, count);
  return {&memory, range.first, range.count, intent};
}

MutableBytes DeviceElements::on_host(AccessMode intent, std::size_t first,
                                     std::optional<std::size_t> count) const {
  constexpr std::array calls{"host_read", "host_update", "host_overwrite"};
  DeviceMemory& memory = this->memory();
  return memory.on_host(intent,
                        checked_range(memory, calls.at(static_cast<int>(intent)), first, count));
}

DeviceSlice DeviceElements::slice(Selection places) const {
  const DeviceMemory& memory = this->memory();
  memory.require_stride("slice", places.stride);
  for (const std::size_t index : places.indices) checked_range(memory, "select", index, 1);
  if (places.is_contiguous()) {
    checked_range(memory, "slice", places.first, places.count);
  } else if (places.indices.empty() && places.count > 0 &&
             (places.first >= memory.size() ||
              places.count - 1 > (memory.size() - 1 - places.first) / places.stride)) {
    memory.throw_usage(
        fmt::format("slice covers {} elements from {} on, {} apart, of {}, which has {} here",
                    index_text(places.count), index_text(places.first), places.stride,
                    memory.name(), memory.size()));
  }
  return {memory_, std::move(places)};
}

void fetch_slices(std::span<const DeviceSlice> slices,
                  FunctionRef<void(std::span<const Bytes>)> take) {
  if (!slices[0].memory) throw UsageError("send was given a Slice of no array");
  const DeviceMemory& first = *slices[0].memory;
  for (const DeviceSlice& slice : slices) {
    require_usable(slice, first, "send");
    if (slice.places.count == slices[0].places.count) continue;
    first.throw_usage(fmt::format("send was given {} ranks, but {} values", slices[0].places.count,
                                  slice.places.count));
  }
  std::vector<std::shared_ptr<const Bytes>> staged;
  for (const DeviceSlice& slice : slices) staged.push_back(slice.memory->stage(slice.places));
  // Staging memory is given back after the completions, which `take` must not interrupt.
  std::exception_ptr failure;
  first.queue().then([&] {
    std::vector<Bytes> values;
    values.reserve(staged.size());
    for (const auto& bytes : staged) values.push_back(*bytes);
    try {
      take(values);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  first.queue().wait();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace bsp::detail
