#pragma once

#include <cstddef>

namespace bsp::gpu {

/// The order of unsigned keys that all lie below `limit`, such as the numbers of cells. A sort then
/// reads only the bits that they can have. The emulated device faults on a larger key.
///
///     bsp::gpu::sort_by_key(device, update(cells), update(order),
///                           bsp::gpu::KeysBelow{cell_count});
struct KeysBelow {
  /// One more than the largest key that may occur.
  std::size_t limit;
};

}  // namespace bsp::gpu
