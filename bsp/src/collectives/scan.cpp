#include <bsp/collectives/reduce.hpp>

#include "collectives/shipping.hpp"

namespace bsp::detail {
namespace {

/// Combines from the left: first `initial`, if there is one, and then rank after rank.
class Prefix {
 public:
  Prefix(Combiner combiner, Bytes initial) : combiner_(combiner), initial_(initial) {}

  /// Starts on a chunk. `room` receives the initial values, if there are any.
  void start(MutableBytes room) {
    so_far_ = {};
    if (initial_.empty() || room.empty()) return;
    copy_bytes(room.data(), initial_);
    for (std::size_t filled = initial_.size(); filled < room.size(); filled *= 2) {
      copy_bytes(&room[filled], room.first(std::min(filled, room.size() - filled)));
    }
    so_far_ = room;
  }

  /// Takes in `next`, and leaves the result at `to`.
  void extend(Bytes next, std::byte* to) {
    if (so_far_.empty()) {
      place(to, next);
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

void scan_directly(Engine& engine, const Call& call, const Operands& operands, Bytes initial) {
  const bool is_inclusive = initial.empty();
  Prefix prefix(operands.combiner, initial);
  Buffer& lower = engine.scratch().values;
  ship(engine, call, {.input = operands.values, .audience = Audience::higher_ranks},
       [&](std::span<const Share> chunks, std::size_t offset) {
         if (chunks.empty()) return;
         const MutableBytes result = operands.values.subspan(offset, chunks[0].bytes.size());
         // An inclusive scan still needs this rank's own values, which lie where the result goes.
         lower.clear();
         lower.resize(result.size());
         std::byte* partial = is_inclusive ? lower.data() : result.data();
         prefix.start(result);
         for (const Share& chunk : chunks.first(engine.rank())) prefix.extend(chunk.bytes, partial);
         if (is_inclusive) prefix.extend(chunks[engine.rank()].bytes, result.data());
       });
}

/// Each rank works out one block of every rank's result, and hands it back.
void scan_in_two_stages(Engine& engine, const Call& call, const Operands& operands, Bytes initial) {
  const auto& [values, type, combiner] = operands;
  const int p = engine.size();
  const std::size_t block_bytes = block_of(values, type, engine.rank(), p).size();
  Buffer results(MemoryBlock::Use::temporary);
  results.resize(p * block_bytes);
  Prefix prefix(combiner, initial);
  const int shift = initial.empty() ? 0 : 1;

  ship(engine, call, {.input = values, .parts = blocks_of(engine, values, type)},
       [&](std::span<const Share> chunks, std::size_t offset) {
         if (chunks.empty()) return;
         prefix.start(results.bytes().subspan(offset, chunks[0].bytes.size()));
         for (int rank = shift; rank < p; ++rank) {
           prefix.extend(chunks[rank - shift].bytes,
                         results.data() + (rank * block_bytes) + offset);
         }
       });
  ship(engine, call, {.input = results.bytes(), .parts = blocks_of(engine, results.bytes(), type)},
       [&](std::span<const Share> chunks, std::size_t offset) {
         for (const Share& chunk : chunks) {
           place(block_of(operands.values, operands.type, chunk.first_rank, p).data() + offset,
                 chunk.bytes);
         }
       });
}

}  // namespace

void scan(World& world, const Operands& operands, Bytes initial, const Site& site) {
  Engine& engine = engine_of(world);
  const Call call{initial.empty() ? Operation("inclusive_scan") : Operation("exclusive_scan"), site,
                  &operands.type, operands.values.size()};
  if (takes_two_stages(engine, operands.values.size())) {
    scan_in_two_stages(engine, call, operands, initial);
  } else {
    scan_directly(engine, call, operands, initial);
  }
}

}  // namespace bsp::detail
