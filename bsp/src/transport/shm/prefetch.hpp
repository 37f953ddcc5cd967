#pragma once

#include <algorithm>

#include <bsp/core/bytes.hpp>

#include "core/buffer.hpp"

namespace bsp::detail {

/// Calls `prefetch` for the first cache lines of a message. The rest of a long one is left to the
/// processor's own prefetching.
template <class Prefetch>
void prefetch_start(Bytes bytes, Prefetch prefetch) {
  constexpr std::size_t limit_bytes = std::size_t{16} << 10;
  const std::size_t size_bytes = std::min(bytes.size(), limit_bytes);
  for (std::size_t at = 0; at < size_bytes; at += cache_line_bytes) prefetch(&bytes[at]);
}

}  // namespace bsp::detail
