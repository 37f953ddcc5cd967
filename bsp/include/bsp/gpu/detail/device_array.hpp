#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include <bsp/core/combiner.hpp>
#include <bsp/gpu/device.hpp>

namespace bsp::detail {

class ArrayHandle;

/// A selection of array elements: those at `indices` if there are any, and otherwise `count`
/// elements from `first` on, `stride` apart.
struct Selection {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t stride = 1;
  std::vector<std::size_t> indices{};

  [[nodiscard]] static Selection listed(const IndexList& list);
  [[nodiscard]] bool is_contiguous() const { return stride == 1 && indices.empty(); }
  [[nodiscard]] std::size_t operator[](std::size_t i) const {
    return indices.empty() ? first + (i * stride) : indices[i];
  }
};

struct DeviceSlice {
  std::shared_ptr<DeviceMemory> memory;
  Selection places;
};

/// The type-erased implementation of gpu::Array.
class DeviceArray {
 public:
  /// The arguments of the constructor.
  struct Parameters {
    const ElementType& type;
    std::size_t size;
    /// The World in which to register the array; null for the Device's World.
    World* world = nullptr;
    bool is_local = false;
    /// The caller's device memory; null if the array allocates its own.
    void* wrapped = nullptr;
    Combiner accumulator{};
    std::source_location location;
  };

  DeviceArray(gpu::Device& device, const Parameters& making);
  DeviceArray(DeviceArray&& other) noexcept;
  DeviceArray& operator=(DeviceArray&& other) noexcept;
  ~DeviceArray();

  [[nodiscard]] std::size_t size() const;

  /// An empty `count` means all elements from `first` to the end.
  [[nodiscard]] DeviceAccess access(AccessMode intent, std::size_t first,
                                    std::optional<std::size_t> count) const;
  [[nodiscard]] MutableBytes on_host(AccessMode intent, std::size_t first,
                                     std::optional<std::size_t> count) const;
  [[nodiscard]] DeviceSlice slice(Selection places) const;

  void put(int rank, Selection remote, const DeviceSlice& values);
  void accumulate(int rank, std::size_t index, const DeviceSlice& values);
  void get(int rank, const Selection& remote, const DeviceSlice& into);
  /// Returns the handle for requests whose local data is in host memory. First waits for puts that
  /// are still queued behind device work, so that requests keep their order of issue.
  [[nodiscard]] ArrayHandle& handle(int rank, const char* call);

 private:
  struct State;
  [[nodiscard]] State& state() const;
  void send(int rank, Selection remote, const DeviceSlice& values, bool adds);

  std::unique_ptr<State> state_;
};

}  // namespace bsp::detail
