#pragma once

#include "gpu/device_memory.hpp"
#include "gpu/ghosts/kernels.hpp"

namespace bsp::detail {

using DeviceColumns = std::vector<DeviceElements>;

[[nodiscard]] std::size_t row_bytes_of(const DeviceColumns& columns);

/// Completes `copy` with the `columns`, and launches it. `shifted` is null, or the positions.
void copy_rows(gpu::Device& device, const DeviceColumns& columns, RowCopy copy,
               const DeviceMemory* shifted = nullptr);

/// Makes `values` the elements of `array`, on the device, without waiting for it.
template <class T>
void assign(gpu::Array<T>& array, const std::vector<T>& values) {
  array.resize(values.size());
  array.raw().memory().assign(std::as_bytes(std::span(values)), "(plan)");
}

/// The device address of the elements, for a kernel that only reads them.
template <class T>
[[nodiscard]] const T* device_address(const gpu::Elements<T>& elements) {
  return reinterpret_cast<const T*>(elements.raw().memory().on_device(AccessMode::read, "(plan)"));
}

}  // namespace bsp::detail
