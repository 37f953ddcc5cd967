#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <vector>

#include <bsp/gpu/device.hpp>

namespace bsp::detail {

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

/// A shared, type-erased handle to the elements of a gpu::Array, a gpu::Field or a gpu::Property.
class DeviceElements {
 public:
  struct Parameters {
    const ElementType& type;
    std::size_t size;
    std::source_location location;
    /// The caller's device memory; null if bsp allocates it.
    void* wrapped = nullptr;
    /// For messages: what it is, and an element as in "point (3, 5)" if not as in "element 29".
    const char* kind = "array";
    std::function<std::string(std::size_t)> element_text{};
  };

  DeviceElements(const gpu::Device& device, const Parameters& making);

  /// Throws UsageError if the handle has been moved from.
  [[nodiscard]] DeviceMemory& memory() const;
  [[nodiscard]] std::size_t size() const;

  /// An empty `count` means all elements from `first` to the end.
  [[nodiscard]] DeviceAccess access(AccessMode intent, std::size_t first = 0,
                                    std::optional<std::size_t> count = {}) const;
  [[nodiscard]] MutableBytes on_host(AccessMode intent, std::size_t first = 0,
                                     std::optional<std::size_t> count = {}) const;
  [[nodiscard]] DeviceSlice slice(Selection places) const;

 private:
  std::shared_ptr<DeviceMemory> memory_;
};

/// Waits for the device, and passes the values of each slice to `take`. Throws UsageError unless
/// all are equally long, and on one Device.
void fetch_slices(std::span<const DeviceSlice> slices,
                  FunctionRef<void(std::span<const Bytes>)> take);

}  // namespace bsp::detail
