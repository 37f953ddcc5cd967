#pragma once

#include <functional>

#include <bsp/gpu/device.hpp>

// The kernel of a reverse exchange, which is compiled with the program's operation.
namespace bsp::detail {

/// What has arrived for the owned elements: `values[slots[i]]` is for `owned[rows[i]]`. The rows
/// are sorted, and equal ones are in order of source rank.
struct ArrivedGhosts {
  gpu::Access<const std::size_t> rows;
  gpu::Access<const std::size_t> slots;
  const std::byte* values;
  DeviceAccess owned;
};

using GhostCombiner = std::function<void(gpu::Device&, const ArrivedGhosts&)>;

inline namespace BSP_BY_COMPILER {

/// One thread combines all values of a row, so that their order is fixed.
template <class T, class Op>
struct CombineRow {
  const T* values;
  Op op;

  BSP_KERNEL void operator()(std::size_t i, gpu::View<const std::size_t> rows,
                             gpu::View<const std::size_t> slots, gpu::View<T> owned) const {
    const std::size_t row = rows[i];
    if (i > 0 && rows[i - 1] == row) return;
    T value = owned[row];
    for (; i < rows.size() && rows[i] == row; ++i) value = op(value, values[slots[i]]);
    owned[row] = value;
  }
};

template <class T, class Op>
[[nodiscard]] GhostCombiner ghost_combiner(const Op& op) {
  return [op](gpu::Device& device, const ArrivedGhosts& arrived) {
    const std::size_t count = arrived.rows.size();
    const auto bytes = static_cast<double>(count * ((3 * sizeof(T)) + (2 * sizeof(std::size_t))));
    const gpu::Kernel kernel{.name = "(combine)", .bytes = bytes};
    device.launch(kernel, count, arrived.rows, arrived.slots, gpu::Access<T>{arrived.owned},
                  CombineRow<T, Op>{reinterpret_cast<const T*>(arrived.values), op});
  };
}

}  // namespace BSP_BY_COMPILER
}  // namespace bsp::detail
