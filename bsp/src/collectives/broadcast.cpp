#include <bsp/collectives/broadcast.hpp>

#include "collectives/shipping.hpp"

namespace bsp::detail {
namespace {

/// From here on, one copy by the transport beats two through shared memory. A broadcast has no
/// copy of its own part for the second to hide behind, as the gathers have.
constexpr std::size_t direct_part_bytes = std::size_t{256} << 10;

/// One superstep, in which `part_of(from, to)` is the part of `values` that goes between two ranks.
template <class PartOf>
void move_directly(Engine& engine, const Call& call, MutableBytes values, PartOf part_of) {
  Bytes input = values;
  engine.collective(call, {.input = &input}, [&](const Delivery&) {
    place(values.data(), input);
    std::vector<Piece> pieces;
    std::vector<Landing> landings;
    // Starting at the next rank, so that not all turn to the same one first.
    for (int distance = 1; distance < engine.size(); ++distance) {
      const int other = (engine.rank() + distance) % engine.size();
      pieces.push_back({other, part_of(engine.rank(), other)});
      landings.push_back({other, part_of(other, engine.rank())});
      if (Flow* flow = engine.flow()) {
        flow->sent(other, pieces.back().bytes.size());
        flow->received(other, landings.back().bytes.size());
      }
    }
    // A rank that found a bad request in this sync says so here.
    engine.channel().exchange("a long collective", engine.step(), {});
    engine.channel().transport().move(pieces, landings);
  });
}

void broadcast_long(Engine& engine, const Call& call, MutableBytes values, int root) {
  const auto block = [&](int rank) { return block_of(values, *call.type, rank, engine.size()); };
  if (!takes_two_stages(engine, values.size())) {
    move_directly(engine, call, values,
                  [&](int from, int) { return from == root ? values : MutableBytes(); });
    return;
  }
  move_directly(engine, call, values,
                [&](int from, int to) { return from == root ? block(to) : MutableBytes(); });
  move_directly(engine, call, values, [&](int from, int) { return block(from); });
}

}  // namespace

void broadcast(World& world, MutableBytes values, const ElementType& type, int root,
               const Site& site) {
  Engine& engine = engine_of(world);
  const Call call{"broadcast", site, &type, values.size(), root};
  require_root(engine, call, root);
  if (values.size() >= direct_part_bytes * engine.size()) {
    broadcast_long(engine, call, values, root);
    return;
  }
  const bool is_staged = takes_two_stages(engine, values.size());
  const MutableBytes target =
      is_staged ? block_of(values, type, engine.rank(), engine.size()) : values;

  Shipment shipment{.audience = is_staged ? Audience::none : Audience::all};
  if (engine.rank() == root) {
    shipment.input = values;
    if (is_staged) shipment.parts = blocks_of(engine, values, type);
  }
  ship(engine, call, shipment, [&](std::span<const Share> chunks, std::size_t offset) {
    for (const Share& chunk : chunks) place(target.data() + offset, chunk.bytes);
  });
  if (is_staged) join_blocks(engine, call, target, values, Audience::all);
}

}  // namespace bsp::detail
