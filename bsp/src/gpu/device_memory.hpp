#pragma once

#include <memory>
#include <string>

#include <bsp/gpu/detail/device_array.hpp>

#include "gpu/device_queue.hpp"
#include "gpu/residence.hpp"

namespace bsp::detail {

/// The elements of a gpu::Array on both sides, and the copies between them.
///
/// The host's side is as long as the array, but its pages exist only once they are touched.
class DeviceMemory final : public ForeignMemory, public DeviceQueue::Follower {
 public:
  DeviceMemory(std::shared_ptr<DeviceQueue> queue, const DeviceArray::Making& making);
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

  /// Before a launch: copies in what `access` needs, and sets its pointer.
  void provide(DeviceAccess& access, std::string_view kernel);
  /// Once all its arguments have been provided for. `is_also_read`: by another argument.
  void hand_over(const DeviceAccess& access, std::string_view kernel, bool is_also_read);

  [[nodiscard]] MutableBytes on_host(Intent intent, Range range);

  /// Where the values at `places` will lie in a row, from the next wait until its end.
  [[nodiscard]] Bytes stage(const Places& places);

  /// A get of `source` will write these elements of the host's side, in that World's next sync.
  void expect(const Container& source, Places places);

  void will_read(std::span<const Range> ranges) override;
  void await_reads() override { queue_->wait_in_sync(); }
  void was_written(std::span<const Range> ranges) override;

  bool after_delivery(Engine& engine) override;
  void write_back() override;

 private:
  using Side = Residence::Side;

  struct Arrival {
    std::weak_ptr<Engine> engine;
    std::uint64_t container_id;
    Places places;
  };

  [[nodiscard]] MutableBytes device_bytes(Range range) const {
    return {device_.get() + (range.first * width_), range.count * width_};
  }
  [[nodiscard]] bool is_worth_packing(std::span<const Range> ranges) const;
  [[nodiscard]] bool goes_straight(Range range);
  void upload(Range range, std::string_view kernel);
  void download(Range range);
  void run_packing(Packing::Direction direction, const Places& places, std::byte* packed);
  [[nodiscard]] Bytes pack(const Places& places);
  void unpack(const Places& places);

  std::shared_ptr<DeviceQueue> queue_;
  std::string name_;
  std::size_t size_;
  std::size_t width_;
  /// Its owner may change it unseen, so the host's side is never trusted twice.
  bool is_wrapped_;
  Allocation host_;
  Allocation pinning_;
  bool has_tried_pinning_ = false;
  bool has_lent_host_ = false;
  /// Null until a kernel needs it.
  Allocation device_;
  Residence residence_;
  /// The ledger counts a copy to the host with the kernel that made the data.
  std::string last_writer_;
  std::vector<Arrival> arrivals_;
};

}  // namespace bsp::detail
