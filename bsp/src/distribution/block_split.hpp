#pragma once

#include <algorithm>
#include <concepts>

// The cut of n indices into p blocks of consecutive ones, of which the first n % p have one more.
// Distributions, grids and the particles on a grid must all cut alike.

namespace bsp::detail {

/// Where a block from 0 to p starts.
template <std::integral Size>
[[nodiscard]] constexpr Size first_of_block(Size n, int p, int block) {
  return (block * (n / p)) + std::min<Size>(block, n % p);
}

/// The block that has `index`, which is below n.
template <std::integral Size>
[[nodiscard]] constexpr int block_of_index(Size n, int p, Size index) {
  const Size short_size = n / p;
  const Size long_count = n % p;
  return static_cast<int>(index < long_count * (short_size + 1)
                              ? index / (short_size + 1)
                              : (index - long_count) / short_size);
}

}  // namespace bsp::detail
