#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <bsp/core/function_ref.hpp>
#include <bsp/cost/gpu_work.hpp>

#include "gpu/staging.hpp"
#include "runtime/superstep/device_binding.hpp"

namespace bsp::detail {

/// The room to take for something that grows to `size`: with an eighth to spare, unless it is new.
[[nodiscard]] constexpr std::size_t room_to_grow(std::size_t old_room, std::size_t size) {
  return old_room == 0 ? size : size + (size / 8);
}

/// Memory for temporary data; see DeviceQueue::reserve.
struct GrowingBlock {
  Allocation memory;
  std::size_t room_bytes = 0;
};

/// The state behind a gpu::Device: gives work to the driver, records it, and turns its faults into
/// errors that name the rank and the kernel.
class DeviceQueue final : public DeviceHook, public std::enable_shared_from_this<DeviceQueue> {
 public:
  /// An array that must be notified after each delivery, and before each sync or Device::wait.
  class SyncObserver {
   public:
    /// Returns false to unregister, so that idle arrays add no cost to a sync.
    virtual bool after_delivery(const PendingRequests& requests) = 0;
    /// If the array wraps the caller's device memory, queues copies of the host's changes to it.
    virtual void write_back() = 0;

   protected:
    ~SyncObserver() = default;
  };

  /// Work that is held back so that more of its kind can join it. It is issued before any other.
  class Batch {
   public:
    Batch() = default;
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;
    virtual ~Batch() = default;

    virtual void issue(DeviceQueue& queue) = 0;
  };

  /// A started exchange whose messages are on their way from the device.
  class UnsentMessages {
   public:
    /// Waits for them, and sends them.
    virtual void post() = 0;
    /// Whether `post` would not have to wait.
    [[nodiscard]] virtual bool is_ready() = 0;

   protected:
    ~UnsentMessages() = default;
  };

  /// While it lives, the time is not the host's compute: it is spent waiting for a GPU, or on
  /// behalf of the emulated one. Scopes may nest.
  class WaitScope {
   public:
    explicit WaitScope(DeviceQueue& queue, bool counts = true);
    WaitScope(const WaitScope&) = delete;
    WaitScope& operator=(const WaitScope&) = delete;
    ~WaitScope();

   private:
    /// Null unless this is the outermost that counts.
    DeviceQueue* queue_;
    Nanoseconds start_;
  };

  DeviceQueue(DeviceBinding binding, std::unique_ptr<Driver> driver,
              std::size_t memory_limit_bytes);
  DeviceQueue(const DeviceQueue&) = delete;
  DeviceQueue& operator=(const DeviceQueue&) = delete;
  ~DeviceQueue();

  [[nodiscard]] Driver& driver() const { return *driver_; }
  [[nodiscard]] bool is_emulated() const { return is_emulated_; }
  [[nodiscard]] bool is_recording() const { return binding_.is_recording(); }
  [[nodiscard]] const DeviceBinding& binding() const { return binding_; }
  /// Returns `cause`, prefixed with the rank and the superstep.
  [[nodiscard]] std::string fault(std::string_view cause) const { return binding_.fault(cause); }

  /// Throws Error, naming `purpose`, if `size_bytes` exceeds the device's memory limit.
  void require_capacity(std::size_t size_bytes, std::string_view purpose) const;
  /// Allocates device memory. Throws Error, naming `purpose`, if too little is free.
  [[nodiscard]] Allocation allocate(std::size_t size_bytes, std::string_view purpose);
  /// These make `block` at least so long. If it has to grow, it loses its contents.
  const Allocation& reserve(GrowingBlock& block, std::size_t size_bytes, std::string_view purpose);
  const Allocation& reserve_pinned(GrowingBlock& block, std::size_t size_bytes);
  /// Releases `block` once the work that is queued now has finished.
  void release_later(Allocation block) {
    then([kept = std::move(block)] {});
  }
  /// See the function of this name in dispatch.hpp.
  [[nodiscard]] std::byte* workspace(std::size_t size_bytes) {
    return reserve(workspace_, size_bytes, "a sort, scan or compaction").get();
  }
  /// These return staging memory, on the host or the device, that lasts until the end of the next
  /// wait.
  [[nodiscard]] std::byte* pinned_staging(std::size_t size_bytes) {
    return pinned_.take(size_bytes);
  }
  [[nodiscard]] std::byte* device_staging(std::size_t size_bytes) {
    return scratch_.take(size_bytes);
  }
  /// See Dispatch::finished_count.
  [[nodiscard]] unsigned* counter();

  /// Queues work that the ledger does not list.
  void command(FunctionRef<void(Driver&)> issue);
  /// Queues work that the ledger lists as `operation`. `issue` may fill in further fields of it.
  void enqueue(GpuOperation operation, FunctionRef<void(GpuOperation&)> issue);
  void copy(GpuOperation::Kind kind, std::byte* to, Bytes from, std::string_view kernel);
  /// Runs `completion` on the host at the end of the next wait, after those added before it.
  void then(std::function<void()> completion) { completions_.push_back(std::move(completion)); }
  /// For bsp's own work around the emulated device. Mapping its memory holds up other ranks of the
  /// process, and says nothing of a GPU, whose model has a launch's time.
  [[nodiscard]] WaitScope emulation_scope() { return WaitScope(*this, is_emulated_); }
  /// Null if no work is held back.
  [[nodiscard]] std::unique_ptr<Batch>& open_batch() { return batch_; }
  /// Runs `work`, which waits for the device or emulates it, and does not count that as compute.
  void block_on(FunctionRef<void()> work);

  void wait();
  /// Waits if many operations are pending, to bound their list. No staging memory may be in use.
  void wait_if_long();
  /// Like `wait`, but for use inside a sync: the time is not counted as a wait of the compute
  /// phase.
  void wait_in_sync() { finish(false); }
  /// For destructors: queues `last_work`, and waits. A fault fails the World.
  void wait_quietly(FunctionRef<void()> last_work = [] {}) noexcept;

  void add(SyncObserver& observer) { observers_.push_back(&observer); }
  void remove(SyncObserver& observer) noexcept { std::erase(observers_, &observer); }

  /// `messages` are posted by the next wait, sync or exchange, unless they are withdrawn.
  void defer(UnsentMessages& messages) { unsent_.push_back(&messages); }
  void withdraw(UnsentMessages& messages) noexcept { std::erase(unsent_, &messages); }

  void post_messages() override;
  void post_ready_messages() override;
  void before_sync() override;
  void after_delivery(const PendingRequests& requests) override;

 private:
  struct Pending {
    GpuOperation operation;
    std::size_t first_mark = 0;
    std::size_t last_mark = 0;
  };

  void release(Allocation block, std::size_t size_bytes);
  /// Throws Error if the host's memory cannot be pinned.
  [[nodiscard]] Allocation allocate_pinned(std::size_t size_bytes);
  template <class Allocate>
  const Allocation& grow(GrowingBlock& block, std::size_t size_bytes, Allocate allocate_block);
  void issue_batch();
  void finish(bool is_computing);
  void guarded(FunctionRef<void()> action);
  /// Returns the error message for `fault`, naming the kernels that may have caused it.
  [[nodiscard]] std::string blame(const DeviceFault& fault) const;

  DeviceBinding binding_;
  std::unique_ptr<Driver> driver_;
  bool is_emulated_;
  std::size_t memory_limit_bytes_;
  std::size_t allocated_bytes_ = 0;
  Staging pinned_;
  Staging scratch_;
  Allocation counter_;
  GrowingBlock workspace_;
  std::unique_ptr<Batch> batch_;
  std::vector<UnsentMessages*> unsent_;
  bool is_busy_ = false;
  bool is_in_wait_scope_ = false;
  std::vector<Pending> pending_;
  std::vector<std::function<void()>> completions_;
  std::vector<SyncObserver*> observers_;
};

}  // namespace bsp::detail
