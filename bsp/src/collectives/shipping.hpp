#pragma once

#include <bsp/runtime/sendable.hpp>

#include "runtime/engine.hpp"

// How a collective moves its bytes: within the sync's own exchange if they are few, and otherwise
// in further exchanges, a chunk at a time, so that they pass through the caches and not the memory.

namespace bsp::detail {

/// Who is meant to read a share, which is what the ledger counts.
enum class Audience : std::uint8_t { none, all, root, higher_ranks };

/// One rank's part in one superstep of a collective.
struct Shipment {
  /// Taken as it is at the call, whatever the sync delivers.
  Bytes input{};
  /// Cuts all of `input` into parts, in order of rank. One may be for this rank.
  std::span<const PartRun> parts{};
  /// The same on all ranks. With an audience there are no parts, and `input` is this rank's share.
  Audience audience = Audience::none;
  /// Lets shares be reduced on the way.
  Combiner combiner{};
};

/// Takes what arrives at `offset` of each sender's bytes, sorted by rank. This rank's own are among
/// them. All have equally many chunks before them, and a chunk holds whole elements.
using TakeChunks = FunctionRef<void(std::span<const Share> chunks, std::size_t offset)>;

struct Arrival {
  int rank;
  std::size_t size_bytes;
};

/// Learns before any chunk how much each rank sends here. Those that send nothing are left out.
using TakeSizes = FunctionRef<void(std::span<const Arrival>)>;

/// One superstep. `call.type` must be set.
void ship(Engine& engine, const Call& call, Shipment shipment, TakeChunks take,
          const TakeSizes* take_sizes = nullptr);

/// From parts of this length on, one copy by the transport beats two through shared memory.
inline constexpr std::size_t direct_part_bytes = std::size_t{256} << 10;

/// What goes to one rank, and where what comes from it belongs.
struct Trade {
  Bytes sent;
  MutableBytes received;
};

/// One superstep of long parts whose lengths both ends know. `plan(input, rank, trade)` is called
/// for every rank, this one too, with the input as it was at the call.
void ship_directly(Engine& engine, const Call& call, Bytes input,
                   FunctionRef<void(Bytes, int, Trade&)> plan);

/// Whether a broadcast, reduction or scan takes two supersteps, in which each rank handles a block.
[[nodiscard]] bool takes_two_stages(const Engine& engine, std::size_t size_bytes);

/// `rank`'s block of `bytes`: whole elements, and at most one more than another rank's.
[[nodiscard]] MutableBytes block_of(MutableBytes bytes, const ElementType& type, int rank, int p);

/// Adds the next part to those of a Shipment.
inline void add_part(std::vector<PartRun>& parts, int rank, std::size_t part_bytes) {
  if (part_bytes == 0) return;
  if (!parts.empty() && parts.back().part_bytes == part_bytes &&
      parts.back().first_rank + parts.back().rank_count == rank) {
    ++parts.back().rank_count;
  } else {
    parts.push_back({rank, 1, part_bytes});
  }
}

/// Each rank's block, as the parts of a Shipment. Valid until the next call.
[[nodiscard]] std::span<const PartRun> blocks_of(Engine& engine, Bytes bytes,
                                                 const ElementType& type);

/// The second stage of a broadcast or reduction: this rank's `block` goes to all, or to
/// `call.root`, and the blocks that come here go to their places in `values`.
void join_blocks(Engine& engine, const Call& call, Bytes block, MutableBytes values,
                 Audience audience);

/// Copies unless the bytes are in place already.
inline void place(std::byte* to, Bytes from) {
  if (to != from.data()) copy_short_bytes(to, from);
}

/// Throws UsageError if there is no such rank.
void require_root(const Engine& engine, const Call& call, int root);

}  // namespace bsp::detail
