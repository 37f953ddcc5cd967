#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <bsp/cost/gpu_work.hpp>

#include "gpu/staging.hpp"
#include "runtime/engine.hpp"

namespace bsp::detail {

/// The state behind a gpu::Device: gives work to the driver, records it, and turns its faults into
/// errors that name the rank and the kernel.
class DeviceQueue final : public Offload {
 public:
  /// What has to hear of every delivery, or of every wait that a caller can see.
  class Follower {
   public:
    /// False if it need not hear of the next, so that idle arrays cost a sync nothing.
    virtual bool after_delivery(Engine& engine) = 0;
    virtual void write_back() = 0;

   protected:
    ~Follower() = default;
  };

  DeviceQueue(Engine& engine, std::unique_ptr<Driver> driver, std::size_t memory_limit_bytes);
  DeviceQueue(const DeviceQueue&) = delete;
  DeviceQueue& operator=(const DeviceQueue&) = delete;
  ~DeviceQueue();

  [[nodiscard]] Driver& driver() const { return *driver_; }
  [[nodiscard]] bool is_emulated() const { return is_emulated_; }
  [[nodiscard]] bool is_recording() const { return recorder_ != nullptr; }
  /// Throws UsageError if the World is gone.
  [[nodiscard]] std::shared_ptr<Engine> engine() const;
  /// `cause`, after the rank and the superstep.
  [[nodiscard]] std::string fault(std::string_view cause) const;

  /// Throws Error, which names `purpose`, if the device could never have, or has not, the room.
  void require_capacity(std::size_t size_bytes, std::string_view purpose) const;
  [[nodiscard]] Allocation allocate(std::size_t size_bytes, std::string_view purpose);
  /// Both last until the end of the next wait.
  [[nodiscard]] std::byte* pinned_room(std::size_t size_bytes) { return pinned_.take(size_bytes); }
  [[nodiscard]] std::byte* device_room(std::size_t size_bytes) { return scratch_.take(size_bytes); }
  /// See Dispatch::finished_count.
  [[nodiscard]] unsigned* counter();

  /// Work that the ledger does not list.
  void command(FunctionRef<void(Driver&)> issue);
  /// `issue` may complete `operation`.
  void enqueue(GpuOperation operation, FunctionRef<void(GpuOperation&)> issue);
  void copy(GpuOperation::Kind kind, std::byte* to, Bytes from, std::string_view kernel);
  /// Runs on the host at the end of the next wait, in order.
  void then(std::function<void()> completion) { completions_.push_back(std::move(completion)); }
  /// On the emulated device: runs `work` now, in its turn, and off the clock.
  void emulate(FunctionRef<void()> work);

  void wait();
  /// Keeps the list of what is under way short. No staged room may be in use.
  void wait_if_long();
  /// For a sync that is under way, whose time is not the compute phase's.
  void wait_in_sync() { finish(false); }
  /// For destructors: queues `last_work`, and waits. A fault fails the World.
  void wait_quietly(FunctionRef<void()> last_work = [] {}) noexcept;

  void add(Follower& follower) { followers_.push_back(&follower); }
  void remove(Follower& follower) noexcept { std::erase(followers_, &follower); }

  void before_sync() override;
  void after_delivery(Engine& engine) override;

 private:
  struct Pending {
    GpuOperation operation;
    std::size_t first_mark = 0;
    std::size_t last_mark = 0;
  };

  void finish(bool is_computing);
  void guarded(FunctionRef<void()> action);
  [[nodiscard]] std::string blame(const DeviceFault& fault) const;

  std::weak_ptr<Engine> engine_;
  std::shared_ptr<Family> family_;
  std::shared_ptr<Recorder> recorder_;
  std::unique_ptr<Driver> driver_;
  bool is_emulated_;
  std::size_t memory_limit_bytes_;
  std::size_t allocated_bytes_ = 0;
  Staging pinned_;
  Staging scratch_;
  Allocation counter_;
  bool is_busy_ = false;
  std::vector<Pending> pending_;
  std::vector<std::function<void()>> completions_;
  std::vector<Follower*> followers_;
};

/// The queue of a Device. Throws UsageError if that has been moved from.
[[nodiscard]] DeviceQueue& unless_moved_from(const std::shared_ptr<DeviceQueue>& queue);

}  // namespace bsp::detail
