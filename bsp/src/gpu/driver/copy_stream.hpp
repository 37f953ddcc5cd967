#pragma once

#include "gpu/driver/driver.hpp"

namespace bsp::detail {

/// A second stream beside a Driver's, on which messages are copied while kernels run. The device
/// must be current, and failures throw DeviceFault, as for a Driver.
class CopyStream {
 public:
  enum class Way : std::uint8_t { to_host, to_device };

  CopyStream() = default;
  CopyStream(const CopyStream&) = delete;
  CopyStream& operator=(const CopyStream&) = delete;
  virtual ~CopyStream() = default;

  /// Makes this stream wait for the work that the Driver has been given so far.
  virtual void follow_kernels() = 0;
  /// Makes the Driver's later work wait for the copies so far.
  virtual void precede_kernels() = 0;
  virtual void copy(Way way, std::byte* to, Bytes from) = 0;

  /// Whether `wait` would not have to wait for a GPU.
  [[nodiscard]] virtual bool is_done() = 0;
  virtual void wait() = 0;
  /// The time of the last copy that way, which must be complete. Empty unless copies are timed.
  [[nodiscard]] virtual std::optional<double> seconds(Way way) = 0;
};

[[nodiscard]] std::unique_ptr<CopyStream> make_emulated_copy_stream(Driver& driver);
[[nodiscard]] std::unique_ptr<CopyStream> make_cuda_copy_stream(gpu::Stream kernels, bool is_timed);

}  // namespace bsp::detail
