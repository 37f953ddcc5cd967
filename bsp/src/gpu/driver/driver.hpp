#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include <bsp/core/bytes.hpp>
#include <bsp/core/function_ref.hpp>
#include <bsp/gpu/kernel.hpp>

namespace bsp::detail {

/// A failure of the device. The queue adds the rank, and the kernel if `kernel` is empty.
class DeviceFault : public std::runtime_error {
 public:
  explicit DeviceFault(const std::string& cause, std::string at_kernel = "")
      : std::runtime_error(cause), kernel(std::move(at_kernel)) {}

  std::string kernel;
};

/// Describes a copy between `count` scattered elements of an array and a contiguous buffer. All
/// pointers are to device memory.
struct Packing {
  enum class Direction : std::uint8_t { pack, unpack };
  /// As many as fit among the parameters of a kernel.
  static constexpr std::size_t most_in_launch = 32;

  std::byte* array;
  std::byte* packed;
  std::size_t element_bytes;
  std::size_t count;
  /// If `indices` is null, element i is at `first + i * stride`.
  std::size_t first;
  std::size_t stride;
  const std::size_t* indices;
};

/// Bytes of this value read as NaN in any floating-point type, and as -1 in a signed integer.
inline constexpr std::byte poison_byte{0xff};

using Allocation = std::shared_ptr<std::byte>;

/// The interface to CUDA or the emulated device: one stream on one device. Work is queued, and is
/// known to be complete only after `wait`. Failures throw DeviceFault, except that the allocations
/// return null when memory runs out.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  /// Empty for the emulated device.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::size_t memory_bytes() const = 0;
  [[nodiscard]] virtual gpu::Stream stream() const = 0;
  /// Calls `work` with this as the calling thread's device, as all functions below require.
  virtual void while_current(FunctionRef<void()> work) = 0;
  /// Whether it also is outside `while_current`, where MPI may be called.
  [[nodiscard]] virtual bool stays_current() const = 0;

  /// Returns null if memory has run out. No queued work may use a block when it is released.
  [[nodiscard]] virtual Allocation allocate(std::size_t size_bytes) = 0;
  [[nodiscard]] virtual Allocation allocate_pinned(std::size_t size_bytes) = 0;
  /// Page-locks this host memory for the lifetime of the result, to speed up copies. Null if it
  /// cannot. A copy must lie within one such range, or outside all. Releasing the result waits for
  /// the queued copies.
  [[nodiscard]] virtual Allocation pin(MutableBytes bytes) = 0;

  /// Queues a copy. Source and destination may each be on the host or the device.
  virtual void copy(std::byte* to, Bytes from) = 0;
  virtual void zero(MutableBytes on_device) = 0;
  /// Declares the contents of `bytes` undefined. The emulated device overwrites them, to expose
  /// reads.
  virtual void poison(MutableBytes bytes) = 0;
  /// Does all `packings`, of which there are at most `most_in_launch`, in one kernel.
  virtual void pack(Packing::Direction direction, std::span<const Packing> packings) = 0;
  /// Queues a kernel that exists only as a host function. See Dispatch::on_host.
  virtual void launch_on_host(std::string_view kernel, std::function<void()> body) = 0;
  /// Calls a function of the user's that queues work, and checks the launches that it has made.
  virtual void submit(FunctionRef<void()> call) = 0;

  /// Records a timing event in the stream, and returns its number. Numbering restarts at each
  /// `wait`.
  virtual std::size_t mark() = 0;
  virtual void wait() = 0;
  /// The time between two marks. Valid after `wait`, until the next `mark`.
  [[nodiscard]] virtual double seconds_between(std::size_t first_mark, std::size_t last_mark) = 0;
};

[[nodiscard]] std::unique_ptr<Driver> make_emulated_driver();

/// What `gpu_count` throws if the machine has no GPU, rather than one that does not work.
class NoGpu : public DeviceFault {
 public:
  using DeviceFault::DeviceFault;
};

/// The number of GPUs. Throws DeviceFault, with the reason, if there is none to use.
[[nodiscard]] int gpu_count();
/// The GPU that the calling thread has chosen or used, if any.
[[nodiscard]] std::optional<int> current_gpu();

struct GpuChoice {
  int index;
  /// If the thread has a GPU that it must keep, that one. It is put back after each use.
  std::optional<int> hosts_index = std::nullopt;
  /// The host's stream, if the work is to go there.
  std::optional<gpu::Stream> stream = std::nullopt;
};

[[nodiscard]] std::unique_ptr<Driver> make_cuda_driver(const GpuChoice& choice);

}  // namespace bsp::detail
