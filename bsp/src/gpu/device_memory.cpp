#include "gpu/device_memory.hpp"

#include <limits>
#include <tuple>

#include <fmt/format.h>
#include <sys/mman.h>

#include <bsp/core/error.hpp>
#include <bsp/core/input_file.hpp>

#include "gpu/driver/cuda_library.hpp"
#include "gpu/packing.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/requests/pending_requests.hpp"

namespace bsp::detail {
namespace {

using Kind = GpuOperation::Kind;

/// From this size on, copies bypass the pinned staging buffer, since the extra host copy would take
/// longer than the transfer.
constexpr std::size_t least_straight_bytes = std::size_t{1} << 20;
/// Roughly the bytes that the host-device link transfers in the latency of one copy.
constexpr std::size_t bytes_per_latency = std::size_t{128} << 10;
/// Up to this many ranges are copied one by one, since packing takes a kernel and up to two copies.
constexpr std::size_t most_unpacked_runs = 3;

Allocation map_zero_pages(std::size_t size_bytes) {
  if (size_bytes == 0) return nullptr;
  void* pages = mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(pages),
          [size_bytes](std::byte* data) { munmap(data, size_bytes); }};
}

/// Returns the ranges sorted, with overlapping and adjacent ones merged.
std::vector<Range> joined(std::span<const Range> ranges) {
  std::vector<Range> sorted(ranges.begin(), ranges.end());
  std::ranges::sort(sorted, {}, &Range::first);
  std::vector<Range> runs;
  for (const Range range : sorted) {
    if (runs.empty() || range.first > runs.back().first + runs.back().count) runs.push_back(range);
    runs.back().count = std::max(runs.back().count, range.first + range.count - runs.back().first);
  }
  return runs;
}

/// Lists the elements of `runs`. Evenly spaced ones, such as a column, are described by a stride,
/// so that no index list has to be copied to the device.
Selection places_of(std::span<const Range> runs) {
  Selection places;
  for (const auto& [first, count] : runs) {
    for (std::size_t i = 0; i < count; ++i) places.indices.push_back(first + i);
  }
  places.count = places.indices.size();
  const std::size_t stride = places[1] - places[0];
  const auto is_uneven = [&](std::size_t left, std::size_t right) {
    return right - left != stride;
  };
  if (std::ranges::adjacent_find(places.indices, is_uneven) != places.indices.end()) return places;
  return {places[0], places.count, stride};
}

std::size_t element_count(std::span<const Range> ranges) {
  std::size_t count = 0;
  for (const Range range : ranges) count += range.count;
  return count;
}

}  // namespace

Range cover_of(const Selection& places) {
  if (places.count == 0) return {0, 0};
  if (places.indices.empty()) return {places.first, ((places.count - 1) * places.stride) + 1};
  const auto [least, most] = std::ranges::minmax(places.indices);
  return {least, most - least + 1};
}

DeviceMemory::DeviceMemory(std::shared_ptr<DeviceQueue> queue,
                           const DeviceElements::Parameters& making)
    : queue_(std::move(queue)),
      name_(fmt::format("the {} made at {}", making.kind, source_line(making.location))),
      element_text_(making.element_text),
      size_(making.size),
      capacity_(size_),
      largest_size_(size_),
      width_(making.type.size_bytes),
      is_wrapped_(making.wrapped != nullptr),
      residence_(size_, is_wrapped_ ? Side::device : Side::both) {
  require_size(size_);
  if (is_wrapped_) {
    if (queue_->is_emulated() && is_gpu_memory(making.wrapped))
      throw_usage(name_ + " wraps the memory of a GPU, but its Device is emulated");
    device_ = {Allocation(), static_cast<std::byte*>(making.wrapped)};
  }
  const DeviceQueue::WaitScope emulating = queue_->emulation_scope();
  host_ = map_zero_pages(size_ * width_);
  if (is_wrapped_) queue_->add(*this);
}

DeviceMemory::~DeviceMemory() {
  queue_->remove(*this);
  queue_->wait_quietly([this] { write_back(); });
  const DeviceQueue::WaitScope emulating = queue_->emulation_scope();
  pinned_ = {};
  host_.reset();
}

std::string DeviceMemory::element_text(std::size_t index) const {
  return (element_text_ ? element_text_(index) : fmt::format("element {}", index)) + " of " + name_;
}

void DeviceMemory::throw_usage(std::string_view cause) const {
  throw UsageError(queue_->fault(cause));
}

void DeviceMemory::require_stride(const char* call, std::size_t stride) const {
  if (static_cast<std::ptrdiff_t>(stride) > 0) return;
  throw_usage(fmt::format("{} on {} has the stride {}, but it must be at least 1", call, name_,
                          index_text(stride)));
}

void DeviceMemory::require_size(std::size_t size) const {
  if (size > std::numeric_limits<std::ptrdiff_t>::max() / width_)
    throw_usage(fmt::format("{} cannot have {} elements", name_, index_text(size)));
  if (!is_wrapped_) queue_->require_capacity(size * width_, name_);
}

void DeviceMemory::resize(std::size_t size) {
  require_size(size);
  if (is_wrapped_ && size > capacity_) {
    throw_usage(fmt::format("resize of {} to {} elements, but the memory that it wraps has {}",
                            name_, size, capacity_));
  }
  if (std::ranges::any_of(arrivals_, [](const Arrival& get) { return !get.requests.expired(); }))
    throw_usage(fmt::format("resize of {} comes between a get into it and its sync", name_));
  if (size > capacity_) grow(room_to_grow(capacity_, size));
  const std::size_t old_size = std::exchange(size_, size);
  residence_.resize(size);
  if (size > old_size) zero({old_size, size - old_size});
  largest_size_ = std::max(largest_size_, size);
}

void DeviceMemory::grow(std::size_t capacity) {
  queue_->wait();
  const DeviceQueue::WaitScope emulating = queue_->emulation_scope();
  Allocation host = map_zero_pages(capacity * width_);
  const Range all{0, size_};
  if (device_) {
    Allocation device = queue_->allocate(capacity * width_, "to grow, " + name_);
    // Like an allocation, this is paid once for a size, and the ledger leaves it out.
    queue_->command([&](Driver& driver) { driver.copy(device.get(), device_bytes(all)); });
    queue_->release_later(std::exchange(device_, device));
    for (const Range part : residence_.parts(all, Side::both)) residence_.set(part, Side::device);
  }
  // Before any kernel has needed the array, the elements that both sides have are zeros.
  for (const Range part : residence_.parts(all, Side::host))
    copy_bytes(host.get() + (part.first * width_), host_bytes(part));
  queue_->command([&](Driver&) { pinned_ = {}; });
  host_ = std::move(host);
  capacity_ = capacity;
  largest_size_ = size_;
}

void DeviceMemory::zero(Range range) {
  if (range.count == 0) return;
  if (device_) {
    queue_->command([&](Driver& driver) { driver.zero(device_bytes(range)); });
  } else if (range.first < largest_size_) {
    const Range used{range.first, std::min(range.count, largest_size_ - range.first)};
    std::ranges::fill(host_bytes(used), std::byte{0});
  }
  residence_.set(range, device_ ? Side::device : Side::both);
}

void DeviceMemory::assign(Bytes values, std::string_view kernel) {
  if (values.empty()) return;
  DeviceAccess access{this, 0, values.size() / width_, AccessMode::overwrite};
  provide(access, kernel);
  mark_written(access, kernel, false);
  std::byte* room = queue_->pinned_staging(values.size());
  copy_bytes(room, values);
  queue_->copy(Kind::h2d, access.data, {room, values.size()}, kernel);
}

std::byte* DeviceMemory::on_device(AccessMode intent, std::string_view kernel) {
  DeviceAccess access{this, 0, size_, intent};
  provide(access, kernel);
  mark_written(access, kernel, false);
  return access.data;
}

void DeviceMemory::provide(DeviceAccess& access, std::string_view kernel) {
  const Range range{access.first, access.count};
  if (!device_ && size_ > 0) {
    device_ = queue_->allocate(capacity_ * width_,
                               fmt::format("for kernel {}, {}", excerpt(kernel), name_));
    for (const Range part : residence_.parts({0, size_}, Side::both))
      queue_->command([&](Driver& driver) { driver.zero(device_bytes(part)); });
  }
  if (access.intent != AccessMode::overwrite) {
    for (const Range part : residence_.parts(range, Side::host)) upload(part, kernel);
  }
  access.data = device_bytes(range).data();
}

void DeviceMemory::mark_written(const DeviceAccess& access, std::string_view kernel,
                                bool is_also_read) {
  if (access.intent == AccessMode::read) return;
  const Range range{access.first, access.count};
  if (queue_->is_emulated()) {
    queue_->command([&](Driver& driver) {
      if (access.intent == AccessMode::overwrite && !is_also_read)
        driver.poison(device_bytes(range));
      for (const Side side : {Side::host, Side::both}) {
        for (const Range part : residence_.parts(range, side)) {
          if (has_lent_host_) driver.poison(host_bytes(part));
        }
      }
    });
  }
  residence_.set(range, Side::device);
  last_writer_ = kernel;
}

MutableBytes DeviceMemory::on_host(AccessMode intent, Range range) {
  has_lent_host_ = true;
  touch_mirror(range);
  if (intent != AccessMode::overwrite) {
    const std::vector<Range> missing = residence_.parts(range, Side::device);
    // One range for all the parts stays pinned from call to call.
    if (2 * element_count(missing) >= range.count) std::ignore = bypasses_staging(range);
    for (const Range part : missing) download(part);
  } else if (queue_->is_emulated()) {
    queue_->command([&](Driver& driver) { driver.poison(host_bytes(range)); });
  }
  queue_->wait();
  // The caller may pass the span to cudaMemcpy.
  pinned_.release_straddled(host_bytes(range));
  if (intent != AccessMode::read) residence_.set(range, Side::host);
  return host_bytes(range);
}

bool DeviceMemory::bypasses_staging(Range range) {
  if (range.count * width_ < least_straight_bytes) return false;
  queue_->command([&](Driver& driver) { pinned_.pin(driver, host_bytes(range)); });
  return true;
}

void DeviceMemory::upload(Range range, std::string_view kernel) {
  Bytes from = host_bytes(range);
  if (!bypasses_staging(range)) {
    std::byte* room = queue_->pinned_staging(from.size());
    copy_bytes(room, from);
    from = {room, from.size()};
  }
  queue_->copy(Kind::h2d, device_bytes(range).data(), from, kernel);
  residence_.set(range, is_wrapped_ ? Side::device : Side::both);
}

void DeviceMemory::download(Range range) {
  touch_mirror(range);
  const MutableBytes to = host_bytes(range);
  std::byte* room = bypasses_staging(range) ? to.data() : queue_->pinned_staging(to.size());
  queue_->copy(Kind::d2h, room, device_bytes(range), last_writer_);
  if (room != to.data()) queue_->then([=] { copy_bytes(to.data(), {room, to.size()}); });
  if (!is_wrapped_) residence_.set(range, Side::both);
}

Bytes DeviceMemory::pack_on_host(const Selection& places) const {
  std::byte* room = queue_->pinned_staging(places.count * width_);
  if (places.is_contiguous()) {
    copy_bytes(room, host_bytes({places.first, places.count}));
  } else {
    for (std::size_t i = 0; i < places.count; ++i)
      copy_short_bytes(room + (i * width_), host_bytes({places[i], 1}));
  }
  return {room, places.count * width_};
}

std::shared_ptr<const Bytes> DeviceMemory::stage(const Selection& places) {
  const Range cover = cover_of(places);
  if (residence_.parts(cover, Side::device).empty())
    return std::make_shared<Bytes>(pack_on_host(places));
  for (const Range part : residence_.parts(cover, Side::host)) upload(part, "(pack)");
  return gather_to_host(
      *queue_,
      {device_.get(), width_, places.count == 1 ? Selection{places[0], 1} : places, last_writer_});
}

bool DeviceMemory::is_worth_packing(std::span<const Range> ranges) const {
  return ranges.size() > most_unpacked_runs &&
         element_count(ranges) * width_ < ranges.size() * bytes_per_latency / 16;
}

void DeviceMemory::will_read(std::span<const Range> ranges) {
  std::vector<Range> missing;
  for (const Range run : joined(ranges)) residence_.find(run, Side::device, missing);
  if (!is_worth_packing(missing)) {
    for (const Range part : missing) download(part);
    return;
  }
  // These elements stay marked as device-only, since a Residence run for each would slow every
  // later launch.
  Selection places = places_of(missing);
  const auto values = gather_to_host(*queue_, {device_.get(), width_, places});
  queue_->then([this, values, places = std::move(places)] {
    for (std::size_t i = 0; i < places.count; ++i)
      copy_short_bytes(host_bytes({places[i], 1}).data(), values->subspan(i * width_, width_));
  });
}

void DeviceMemory::was_written(std::span<const Range> ranges) {
  const std::vector<Range> runs = joined(ranges);
  if (!is_worth_packing(runs)) {
    for (const Range run : runs) {
      touch_mirror(run);
      residence_.set(run, Side::host);
    }
    return;
  }
  const Range cover{runs[0].first, runs.back().first + runs.back().count - runs[0].first};
  const std::vector<Range> on_host = residence_.parts(cover, Side::host);
  if (!device_ || (on_host.size() == 1 && on_host[0].count == cover.count)) {
    residence_.set(cover, Side::host);
  } else {
    const Selection places = places_of(runs);
    scatter_to_device(*queue_, pack_on_host(places), {device_.get(), width_, places});
  }
}

void DeviceMemory::expect(const Container& source, Selection places) {
  source.requests->keep_until_sync(host_);
  if (arrivals_.empty() && !is_wrapped_) queue_->add(*this);
  arrivals_.push_back({source.requests->weak_reference(), source.requests->superstep(), source.id,
                       std::move(places)});
}

bool DeviceMemory::after_delivery(const PendingRequests& requests) {
  std::vector<Range> ranges;
  std::erase_if(arrivals_, [&](const Arrival& arrival) {
    if (arrival.requests.lock().get() != &requests) return arrival.requests.expired();
    if (arrival.superstep > requests.superstep()) return false;
    if (requests.has_dropped_gets_of(arrival.container_id)) return true;
    const Selection& places = arrival.places;
    ranges.clear();
    if (places.is_contiguous()) ranges.push_back({places.first, places.count});
    for (std::size_t i = 0; !places.is_contiguous() && i < places.count; ++i)
      ranges.push_back({places[i], 1});
    was_written(ranges);
    return true;
  });
  if (!is_wrapped_) return !arrivals_.empty();
  write_back();
  queue_->wait_in_sync();
  return true;
}

void DeviceMemory::write_back() {
  if (!is_wrapped_) return;
  for (const Range part : residence_.parts({0, size_}, Side::host)) upload(part, "");
}

void require_usable(const DeviceSlice& slice, const DeviceMemory& target, const char* call) {
  if (!slice.memory || &slice.memory->queue() != &target.queue())
    target.throw_usage(fmt::format("{} on {} needs a slice on its Device", call, target.name()));
  if (const Range cover = cover_of(slice.places);
      cover.first + cover.count > slice.memory->size()) {
    target.throw_usage(
        fmt::format("{} was given a slice up to element {} of {}, which has shrunk to {}", call,
                    cover.first + cover.count - 1, slice.memory->name(), slice.memory->size()));
  }
}

}  // namespace bsp::detail
