#pragma once

#include <memory>
#include <string>

#include <bsp/gpu/detail/device_elements.hpp>

#include "gpu/device_queue.hpp"
#include "gpu/mirror_charge.hpp"
#include "gpu/pinned_ranges.hpp"
#include "gpu/residence.hpp"
#include "runtime/requests/container.hpp"

namespace bsp::detail {

/// The smallest range that holds all `places`.
[[nodiscard]] Range cover_of(const Selection& places);

/// The elements of a gpu::Array on the device and in their host mirror, and the copies between the
/// two.
///
/// The mirror is as long as the array, but its pages are allocated only when first touched.
class DeviceMemory final : public DeviceResident, public DeviceQueue::SyncObserver {
 public:
  DeviceMemory(std::shared_ptr<DeviceQueue> queue, const DeviceElements::Parameters& making);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  [[nodiscard]] DeviceQueue& queue() const { return *queue_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t element_bytes() const { return width_; }
  [[nodiscard]] MutableBytes host_bytes(Range range) const {
    return {host_.get() + (range.first * width_), range.count * width_};
  }
  /// Valid once a kernel has needed the array.
  [[nodiscard]] MutableBytes device_bytes(Range range) const {
    return {device_.get() + (range.first * width_), range.count * width_};
  }
  /// As in "element 3 of the array made at heat.cpp:31".
  [[nodiscard]] std::string element_text(std::size_t index) const;
  [[noreturn]] void throw_usage(std::string_view cause) const;
  void require_stride(const char* call, std::size_t stride) const;

  /// See gpu::Array::resize.
  void resize(std::size_t size);
  void zero(Range range);
  /// Queues a copy of `values` to the elements from 0 on, and does not wait.
  void assign(Bytes values, std::string_view kernel);
  /// For a kernel that takes raw pointers: `provide` and `mark_written` for all elements.
  [[nodiscard]] std::byte* on_device(AccessMode intent, std::string_view kernel);

  /// Before a launch: copies in what `access` needs, and sets its pointer.
  void provide(DeviceAccess& access, std::string_view kernel);
  /// Call this after `provide` for all of the kernel's arguments. Marks the elements that the
  /// kernel writes as valid on the device only. `is_also_read` says that another argument reads
  /// them.
  void mark_written(const DeviceAccess& access, std::string_view kernel, bool is_also_read);

  /// Waits for the device, and returns `range` of the mirror, up to date unless it is to be
  /// overwritten.
  [[nodiscard]] MutableBytes on_host(AccessMode intent, Range range);

  /// Queues a copy of the values at `places` to a contiguous staging buffer, and returns that. Its
  /// contents are valid only in the completions of the next wait; see DeviceQueue::then.
  [[nodiscard]] std::shared_ptr<const Bytes> stage(const Selection& places);

  /// Notes that a get on `source` will write these elements of the mirror in its World's next sync.
  void expect(const Container& source, Selection places);

  void will_read(std::span<const Range> ranges) override;
  void await_reads() override { queue_->wait_in_sync(); }
  void was_written(std::span<const Range> ranges) override;

  bool after_delivery(const PendingRequests& requests) override;
  void write_back() override;

 private:
  using Side = Residence::Side;

  struct Arrival {
    std::weak_ptr<const PendingRequests> requests;
    std::uint64_t superstep;
    std::uint64_t container_id;
    Selection places;
  };

  [[nodiscard]] bool is_worth_packing(std::span<const Range> ranges) const;
  /// Whether `range` is long enough to be copied without staging. If so, pins it.
  [[nodiscard]] bool bypasses_staging(Range range);
  void upload(Range range, std::string_view kernel);
  void download(Range range);
  void require_size(std::size_t size) const;
  void touch_mirror(Range range) { charge_.touch({range.first * width_, range.count * width_}); }
  void grow(std::size_t capacity);
  /// Packs the mirror's values at `places` into pinned staging memory.
  [[nodiscard]] Bytes pack_on_host(const Selection& places) const;

  std::shared_ptr<DeviceQueue> queue_;
  std::string name_;
  std::function<std::string(std::size_t)> element_text_;
  std::size_t size_;
  /// The elements that both sides have room for, and how many of them have ever been in use.
  std::size_t capacity_;
  std::size_t largest_size_;
  std::size_t width_;
  /// Set if the device memory is the caller's, who may change it at any time. A copy in the mirror
  /// is then never reused.
  bool is_wrapped_;
  Allocation host_;
  MirrorCharge charge_;
  PinnedRanges pinned_;
  bool has_lent_host_ = false;
  /// Null until a kernel needs it.
  Allocation device_;
  Residence residence_;
  /// The kernel that last wrote the array, to which the ledger attributes copies to the host.
  std::string last_writer_;
  std::vector<Arrival> arrivals_;
};

/// Throws UsageError unless `slice` is on the Device of `target`, and its array still has it.
void require_usable(const DeviceSlice& slice, const DeviceMemory& target, const char* call);

}  // namespace bsp::detail
