#include <bsp/collectives/reduce.hpp>

#include "collectives/transfer.hpp"

namespace bsp::detail {
namespace {

/// A running prefix, combined from the left: first `initial`, if there is one, then rank by rank.
class Prefix {
 public:
  Prefix(Combiner combiner, Bytes initial) : combiner_(combiner), initial_(initial) {}

  /// Starts a new chunk. If there is an initial value, fills `room` with copies of it.
  void start(MutableBytes room) {
    so_far_ = {};
    if (initial_.empty() || room.empty()) return;
    copy_bytes(room.data(), initial_);
    for (std::size_t filled = initial_.size(); filled < room.size(); filled *= 2) {
      copy_bytes(&room[filled], room.first(std::min(filled, room.size() - filled)));
    }
    so_far_ = room;
  }

  /// Combines `next` into the prefix, and stores the new prefix at `to`.
  void extend(Bytes next, std::byte* to) {
    if (so_far_.empty()) {
      copy_unless_in_place(to, next);
    } else {
      combiner_(to, so_far_.data(), next.data(), next.size());
    }
    so_far_ = {to, next.size()};
  }

 private:
  Combiner combiner_;
  Bytes initial_;
  Bytes so_far_;
};

void scan_in_one_stage(Team& team, const Call& call, const Operands& operands, Bytes initial) {
  const bool is_inclusive = initial.empty();
  Prefix prefix(operands.combiner, initial);
  Buffer& lower = team.scratch().values;
  transfer(team, call, {.input = operands.values, .receivers = Receivers::higher_ranks},
           [&](std::span<const Share> chunks, std::size_t offset) {
             if (chunks.empty()) return;
             const MutableBytes result = operands.values.subspan(offset, chunks[0].bytes.size());
             // An inclusive scan still needs this rank's own values, which lie where the result
             // goes.
             lower.clear();
             lower.resize(result.size());
             std::byte* partial = is_inclusive ? lower.data() : result.data();
             prefix.start(result);
             for (const Share& chunk : chunks.first(team.rank()))
               prefix.extend(chunk.bytes, partial);
             if (is_inclusive) prefix.extend(chunks[team.rank()].bytes, result.data());
           });
}

/// Each rank computes one block of every rank's result, and sends it to that rank.
void scan_in_two_stages(Team& team, const Call& call, const Operands& operands, Bytes initial) {
  const auto& [values, type, combiner] = operands;
  const int p = team.size();
  const std::size_t block_bytes = block_of(values, type, team.rank(), p).size();
  Buffer results(MemoryBlock::Use::temporary);
  results.resize(p * block_bytes);
  Prefix prefix(combiner, initial);
  const int shift = initial.empty() ? 0 : 1;

  transfer(team, call, {.input = values, .parts = blocks_of(team, values, type)},
           [&](std::span<const Share> chunks, std::size_t offset) {
             if (chunks.empty()) return;
             prefix.start(results.bytes().subspan(offset, chunks[0].bytes.size()));
             for (int rank = shift; rank < p; ++rank) {
               prefix.extend(chunks[rank - shift].bytes,
                             results.data() + (rank * block_bytes) + offset);
             }
           });
  transfer(team, call, {.input = results.bytes(), .parts = blocks_of(team, results.bytes(), type)},
           [&](std::span<const Share> chunks, std::size_t offset) {
             for (const Share& chunk : chunks) {
               copy_unless_in_place(
                   block_of(operands.values, operands.type, chunk.first_rank, p).data() + offset,
                   chunk.bytes);
             }
           });
}

}  // namespace

void scan(World& world, const Operands& operands, Bytes initial, const Site& site) {
  Team& team = team_of(world);
  const Call call{initial.empty() ? Operation("inclusive_scan") : Operation("exclusive_scan"), site,
                  &operands.type, operands.values.size()};
  if (takes_two_stages(team, operands.values.size())) {
    scan_in_two_stages(team, call, operands, initial);
  } else {
    scan_in_one_stage(team, call, operands, initial);
  }
}

}  // namespace bsp::detail
