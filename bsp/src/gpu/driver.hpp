#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include <bsp/core/bytes.hpp>
#include <bsp/gpu/kernel.hpp>

namespace bsp::detail {

/// A failure of the device. The queue adds the rank, and the kernel if `kernel` is empty.
class DeviceFault : public std::runtime_error {
 public:
  explicit DeviceFault(const std::string& cause, std::string at_kernel = "")
      : std::runtime_error(cause), kernel(std::move(at_kernel)) {}

  std::string kernel;
};

/// Copies between `count` elements of an array and as many in a row. All of it lies on the device.
struct Packing {
  enum class Direction : std::uint8_t { pack, unpack };

  Direction direction;
  std::byte* array;
  std::byte* packed;
  std::size_t element_bytes;
  std::size_t count;
  /// If `indices` is null, the elements are these.
  std::size_t first;
  std::size_t stride;
  const std::size_t* indices;
};

using Allocation = std::shared_ptr<std::byte>;

/// One stream on one device. Work is queued, and known to have ended only after `wait`.
/// Every call but the allocations throws DeviceFault.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  /// Empty for the emulated device.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
  /// Also makes this the calling thread's device.
  [[nodiscard]] virtual gpu::Stream stream() = 0;

  /// Null if there is no room. No queued work may use a block when it is released.
  [[nodiscard]] virtual Allocation allocate(std::size_t size_bytes) = 0;
  [[nodiscard]] virtual Allocation allocate_pinned(std::size_t size_bytes) = 0;
  /// Speeds up copies of this memory of the host, if it can, while the result lives.
  [[nodiscard]] virtual Allocation pin(MutableBytes bytes) = 0;

  /// Either end may be on either side.
  virtual void copy(std::byte* to, Bytes from) = 0;
  virtual void zero(MutableBytes on_device) = 0;
  /// Their contents are undefined from here on. The emulated device makes that show.
  virtual void poison(MutableBytes bytes) = 0;
  virtual void pack(const Packing& packing) = 0;
  /// After a template's dispatch; see Dispatch::on_host.
  virtual void finish_launch(std::string_view kernel, std::function<void()> on_host) = 0;

  /// Notes the time at which the stream gets here. Marks are numbered from the last `wait`.
  virtual std::size_t mark() = 0;
  virtual void wait() = 0;
  /// Right after `wait`.
  [[nodiscard]] virtual double seconds_between(std::size_t first_mark, std::size_t last_mark) = 0;
};

[[nodiscard]] std::unique_ptr<Driver> make_emulated_driver();

/// Throws DeviceFault, with the reason, if there is none.
[[nodiscard]] int gpu_count();
[[nodiscard]] std::unique_ptr<Driver> make_cuda_driver(int index);

}  // namespace bsp::detail
