#pragma once

#include <algorithm>
#include <cstddef>

// The sizes at which the collectives switch algorithm. The cost models use the same values.

namespace bsp::detail {

/// From this size on, a broadcast, reduction or scan among more than two ranks takes two
/// supersteps.
inline constexpr std::size_t two_stage_bytes = std::size_t{8} << 10;

/// From this part size on, a rendezvous is faster than copying into and out of shared memory.
inline constexpr std::size_t rendezvous_part_bytes = std::size_t{256} << 10;

/// MPI sends a longer message only after a handshake, for which both ranks must call it.
inline constexpr std::size_t eager_bytes = std::size_t{64} << 10;

/// A ghost exchange sends a message that is a little longer in up to this many eager pieces.
inline constexpr std::size_t most_eager_pieces = 3;

/// If no message of a Halo is longer, its blocking exchanges travel with the sync. Else they go
/// from rank to rank, whole.
inline constexpr std::size_t longest_halo_in_sync_bytes = std::size_t{8} << 10;

/// The most that a collective sends to one rank in one exchange.
[[nodiscard]] constexpr std::size_t collective_chunk_bytes(int p, bool is_one_node) {
  // Between nodes each chunk costs a barrier over the network, and the caches matter less.
  const std::size_t budget = std::size_t{is_one_node ? 128U : 8192U} << 10;
  return std::max(budget / std::max(p - 1, 1), budget / 8);
}

}  // namespace bsp::detail
