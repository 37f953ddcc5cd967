#pragma once

#include <exception>
#include <memory>
#include <string>

#include <bsp/cost/gpu_work.hpp>
#include <bsp/runtime/world.hpp>

#include "core/clock.hpp"
#include "runtime/superstep/rank_state.hpp"

namespace bsp::detail {

class ContextState;
class PendingRequests;

/// What a device must do around the syncs of all Worlds of its rank.
class DeviceHook {
 public:
  /// Sends the messages of started exchanges, which are waiting for their copy from the device. It
  /// must precede any wait for another rank, since that rank may be waiting for them.
  virtual void post_messages() = 0;
  /// The same for those only whose copy has ended.
  virtual void post_ready_messages() = 0;
  /// Does that, waits for the device, and issues the puts that were waiting for its results.
  virtual void before_sync() = 0;
  /// The sync of the World with these `requests` has written all its gets and puts to the host.
  virtual void after_delivery(const PendingRequests& requests) = 0;

 protected:
  ~DeviceHook() = default;
};

/// All that a gpu::Device sees of the World that it was made on. It may outlive that World.
class DeviceBinding {
 public:
  explicit DeviceBinding(World& world);

  [[nodiscard]] RankState& rank_state() const;
  /// Throws UsageError if the World is gone.
  [[nodiscard]] World world() const;
  [[nodiscard]] bool shares_context_with(World& other) const;

  void add_hook(DeviceHook& hook) const;
  void remove_hook(DeviceHook& hook) const noexcept;

  /// Returns `cause`, prefixed with the rank and the superstep if the World still exists.
  [[nodiscard]] std::string fault(std::string_view cause) const;
  /// Fails the World, so that its next sync reports `exception`. False if it is gone or closed.
  [[nodiscard]] bool try_to_fail(const std::exception_ptr& exception) const;

  /// Without a ledger the `record_` calls do nothing.
  [[nodiscard]] bool is_recording() const { return recorder_ != nullptr; }
  /// Records which device is in use. `name` is empty for the emulated device.
  void record_device(std::string_view name) const;
  /// See Recorder::add_device_memory.
  void record_memory(std::int64_t size_bytes) const;
  /// Whether the rank is between the start and the wait of any exchange.
  [[nodiscard]] bool has_started_exchange() const;
  /// Records a completed copy or kernel launch.
  void record_operation(const GpuOperation& operation) const;
  /// Records time of the present compute phase that was spent waiting for a GPU, or emulating one.
  void record_wait(Nanoseconds time, bool is_emulated) const;

 private:
  std::weak_ptr<Engine> engine_;
  std::shared_ptr<ContextState> context_;
  std::shared_ptr<Recorder> recorder_;
};

}  // namespace bsp::detail
