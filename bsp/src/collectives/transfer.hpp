#pragma once

#include <bsp/runtime/sendable.hpp>

#include "runtime/superstep/team.hpp"

// The data movement of collectives. Short data travels in the sync's own exchange. Long data
// follows in further exchanges, in chunks small enough to stay in the caches.

namespace bsp::detail {

/// The ranks that need a share. The ledger counts traffic to these ranks only.
enum class Receivers : std::uint8_t { none, all, root, higher_ranks };

/// What one rank sends in one superstep of a collective.
struct TransferPlan {
  /// The data to send. Its value at the call is used, even if the sync writes to this memory.
  Bytes input{};
  /// Cuts all of `input` into parts, in order of rank. One may be for this rank. Build it with
  /// add_part, which leaves out the empty ones.
  std::span<const PartRun> parts{};
  /// Must be the same on all ranks. Unless it is `none`, `parts` is empty and `input` is this
  /// rank's share.
  Receivers receivers = Receivers::none;
  /// If set, shares may be reduced in transit.
  Combiner combiner{};
  /// If set, it is called after the last chunk, as part of the same superstep.
  const FunctionRef<void()>* afterwards = nullptr;
};

/// A callback that receives one chunk from each rank that sends to this one, itself included,
/// sorted by rank; there may be none. Every chunk starts at `offset` of its sender's bytes, and
/// holds whole elements. The callback may overwrite the input up to the end of the current chunk.
using TakeChunks = FunctionRef<void(std::span<const Share> chunks, std::size_t offset)>;

struct Arrival {
  int rank;
  std::size_t size_bytes;
};

/// A callback that is told, before any chunk, how much each rank sends to this one. Ranks that send
/// nothing are left out.
using TakeSizes = FunctionRef<void(std::span<const Arrival>)>;

/// Runs one superstep that sends according to `plan`, and passes what arrives to `take`.
/// `call.type` must be set.
void transfer(Team& team, const Call& call, TransferPlan plan, TakeChunks take,
              const TakeSizes* take_sizes = nullptr);

/// The bytes to send to one rank, and the buffer that receives from it.
struct SendRecv {
  Bytes sent;
  MutableBytes received;
};

/// Runs one superstep that transfers long parts by rendezvous, so both ends must know their
/// lengths. `plan(input, rank, send_recv)` is called for every rank, including this one, with the
/// input as it was at the call.
void transfer_by_rendezvous(Team& team, const Call& call, Bytes input,
                            FunctionRef<void(Bytes, int, SendRecv&)> plan);

/// Whether a broadcast, reduction or scan takes two supersteps, in which each rank handles a block.
[[nodiscard]] bool takes_two_stages(const Team& team, std::size_t size_bytes);

/// Returns `rank`'s block when `bytes` is split into p blocks of whole elements, whose lengths
/// differ by at most one element.
[[nodiscard]] MutableBytes block_of(MutableBytes bytes, const ElementType& type, int rank, int p);

/// Adds the next part to those of a TransferPlan.
inline void add_part(std::vector<PartRun>& parts, int rank, std::size_t part_bytes) {
  if (part_bytes == 0) return;
  if (!parts.empty() && parts.back().part_bytes == part_bytes &&
      parts.back().first_rank + parts.back().rank_count == rank) {
    ++parts.back().rank_count;
  } else {
    parts.push_back({rank, 1, part_bytes});
  }
}

/// Each rank's block, as the parts of a TransferPlan. Valid until the next call.
[[nodiscard]] std::span<const PartRun> blocks_of(Team& team, Bytes bytes, const ElementType& type);

/// The second stage of a broadcast or reduction: this rank's `block` goes to all, or to
/// `call.root`, and the blocks that come here go to their places in `values`.
void join_blocks(Team& team, const Call& call, Bytes block, MutableBytes values,
                 Receivers receivers);

/// Copies unless the bytes are in place already.
inline void copy_unless_in_place(std::byte* to, Bytes from) {
  if (to != from.data()) copy_short_bytes(to, from);
}

/// Throws UsageError if there is no such rank.
void require_root(const Team& team, const Call& call, int root);

}  // namespace bsp::detail
