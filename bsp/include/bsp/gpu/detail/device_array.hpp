#pragma once

#include <memory>
#include <optional>
#include <source_location>
#include <vector>

#include <bsp/core/combiner.hpp>
#include <bsp/gpu/device.hpp>

namespace bsp::detail {

class ArrayHandle;

/// Elements of an array: `count` of them, `stride` apart, or else those that `indices` name.
struct Places {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t stride = 1;
  std::vector<std::size_t> indices{};

  [[nodiscard]] static Places listed(const IndexList& list);
  [[nodiscard]] bool is_contiguous() const { return stride == 1 && indices.empty(); }
  [[nodiscard]] std::size_t operator[](std::size_t i) const {
    return indices.empty() ? first + (i * stride) : indices[i];
  }
};

struct DeviceSlice {
  std::shared_ptr<DeviceMemory> memory;
  Places places;
};

/// gpu::Array without its element type.
class DeviceArray {
 public:
  struct Making {
    const ElementType& type;
    std::size_t size;
    /// Null: the device's own.
    World* world = nullptr;
    bool is_local = false;
    /// Null: memory of its own.
    void* wrapped = nullptr;
    Combiner accumulator{};
    std::source_location location;
  };

  DeviceArray(gpu::Device& device, const Making& making);
  DeviceArray(DeviceArray&& other) noexcept;
  DeviceArray& operator=(DeviceArray&& other) noexcept;
  ~DeviceArray();

  [[nodiscard]] std::size_t size() const;

  /// Without a count, up to the end.
  [[nodiscard]] DeviceAccess access(Intent intent, std::size_t first,
                                    std::optional<std::size_t> count) const;
  [[nodiscard]] MutableBytes on_host(Intent intent, std::size_t first,
                                     std::optional<std::size_t> count) const;
  [[nodiscard]] DeviceSlice slice(Places places) const;

  void put(int rank, Places remote, const DeviceSlice& values);
  void accumulate(int rank, std::size_t index, const DeviceSlice& values);
  void get(int rank, const Places& remote, const DeviceSlice& into);
  /// For requests with data on the host, which must follow those that wait for the device.
  [[nodiscard]] ArrayHandle& handle(int rank, const char* call);

 private:
  struct State;
  [[nodiscard]] State& state() const;
  void send(int rank, Places remote, const DeviceSlice& values, bool adds);

  std::unique_ptr<State> state_;
};

}  // namespace bsp::detail
