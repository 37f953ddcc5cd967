#include <algorithm>
#include <utility>
#include <vector>

#include "core/memory/memory_scope.hpp"
#include "core/system.hpp"
#include "gpu/driver/copy_stream.hpp"

namespace bsp::detail {
namespace {

/// The alignment that cudaMalloc guarantees.
constexpr std::align_val_t alignment{256};

class EmulatedDriver final : public Driver {
 public:
  [[nodiscard]] std::string name() const override { return ""; }
  [[nodiscard]] std::size_t memory_bytes() const override { return physical_memory_bytes(); }
  [[nodiscard]] gpu::Stream stream() const override { return nullptr; }
  void while_current(FunctionRef<void()> work) override { work(); }
  [[nodiscard]] bool stays_current() const override { return true; }

  [[nodiscard]] Allocation allocate(std::size_t size_bytes) override {
    // On a real GPU this is not the memory of the host.
    const UncountedMemory uncounted;
    auto* data = static_cast<std::byte*>(::operator new(size_bytes, alignment, std::nothrow));
    if (data == nullptr) return nullptr;
    poison({data, size_bytes});
    return {data, [](std::byte* block) { ::operator delete(block, alignment); }};
  }
  [[nodiscard]] Allocation allocate_pinned(std::size_t size_bytes) override {
    return {new std::byte[size_bytes], std::default_delete<std::byte[]>()};
  }
  [[nodiscard]] Allocation pin(MutableBytes /*bytes*/) override { return nullptr; }

  void copy(std::byte* to, Bytes from) override {
    work_.emplace_back([=] { copy_bytes(to, from); });
  }
  void zero(MutableBytes on_device) override {
    work_.emplace_back([=] { std::ranges::fill(on_device, std::byte{0}); });
  }
  void poison(MutableBytes bytes) override {
    work_.emplace_back([=] { std::ranges::fill(bytes, poison_byte); });
  }

  void pack(Packing::Direction direction, std::span<const Packing> packings) override {
    for (const Packing& packing : packings) pack_one(direction, packing);
  }
  void pack_one(Packing::Direction direction, const Packing& packing) {
    work_.emplace_back([direction, packing] {
      const auto& [array, packed, width, count, first, stride, indices] = packing;
      for (std::size_t i = 0; i < count; ++i) {
        std::byte* from =
            array + ((indices != nullptr ? indices[i] : first + (i * stride)) * width);
        std::byte* to = packed + (i * width);
        if (direction == Packing::Direction::unpack) std::swap(from, to);
        std::memcpy(to, from, width);
      }
    });
  }

  void submit(FunctionRef<void()> call) override { call(); }

  void launch_on_host(std::string_view kernel, std::function<void()> body) override {
    work_.emplace_back([name = std::string(kernel), body = std::move(body)] {
      try {
        body();
      } catch (const std::exception& error) {
        throw DeviceFault(error.what(), name);
      }
    });
  }

  std::size_t mark() override { return 0; }
  void wait() override {
    for (const auto& work : std::exchange(work_, {})) work();
  }
  [[nodiscard]] double seconds_between(std::size_t /*first*/, std::size_t /*last*/) override {
    throw DeviceFault("the emulated device has no times");
  }

 private:
  std::vector<std::function<void()>> work_;
};

/// The emulated device does one thing at a time, so its copies take their turn among the kernels.
class EmulatedCopyStream final : public CopyStream {
 public:
  explicit EmulatedCopyStream(Driver& driver) : driver_(driver) {}

  void follow_kernels() override {}
  void precede_kernels() override {}
  void copy(Way /*way*/, std::byte* to, Bytes from) override { driver_.copy(to, from); }
  [[nodiscard]] bool is_done() override { return true; }
  void wait() override { driver_.wait(); }
  [[nodiscard]] std::optional<double> seconds(Way /*way*/) override { return std::nullopt; }

 private:
  Driver& driver_;
};

}  // namespace

std::unique_ptr<CopyStream> make_emulated_copy_stream(Driver& driver) {
  return std::make_unique<EmulatedCopyStream>(driver);
}

std::unique_ptr<Driver> make_emulated_driver() {
  return std::make_unique<EmulatedDriver>();
}

}  // namespace bsp::detail
