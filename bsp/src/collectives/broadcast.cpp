#include <bsp/collectives/broadcast.hpp>

#include "collectives/shipping.hpp"

namespace bsp::detail {
namespace {

/// One superstep, in which `part_of(from, to)` is the part of `values` that goes between two ranks.
template <class PartOf>
void move_directly(Engine& engine, const Call& call, MutableBytes values, PartOf part_of) {
  ship_directly(engine, call, values, [&](Bytes input, int other, Trade& trade) {
    if (other == engine.rank()) {
      // The root's values are the result too, whatever the sync has put there.
      if (other == call.root) trade = {input, values};
    } else {
      const Bytes sent = part_of(engine.rank(), other);
      trade = {sent.empty() ? sent : input.subspan(sent.data() - values.data(), sent.size()),
               part_of(other, engine.rank())};
    }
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
