#include <bsp/collectives/reduce.hpp>

#include "collectives/shipping.hpp"

namespace bsp::detail {
namespace {

/// Up to here an all_reduce is over in the time that the general path takes to set up.
constexpr std::size_t direct_bytes = 1024;

void reduce_for(Audience audience, Engine& engine, const Call& call, const Operands& operands) {
  const auto& [values, type, combiner] = operands;
  const bool wants_result = audience == Audience::all || call.root == engine.rank();
  const auto fold_into = [&](std::byte* target) {
    return [&, target](std::span<const Share> chunks, std::size_t offset) {
      if (target != nullptr)
        engine.scratch().folder.fold(chunks, engine.size(), operands.combiner, target + offset);
    };
  };
  if (!takes_two_stages(engine, values.size())) {
    ship(engine, call, {.input = values, .audience = audience, .combiner = combiner},
         fold_into(wants_result ? values.data() : nullptr));
    return;
  }
  MutableBytes block = block_of(values, type, engine.rank(), engine.size());
  Buffer aside(MemoryBlock::Use::temporary);
  if (!wants_result) block = {aside.extend(block.size()), block.size()};
  ship(engine, call, {.input = values, .parts = blocks_of(engine, values, type)},
       fold_into(block.data()));
  join_blocks(engine, call, block, values, audience);
}

}  // namespace

void all_reduce(World& world, const Operands& operands, const Site& site) {
  Engine& engine = engine_of(world);
  const MutableBytes values = operands.values;
  const Call call{"all_reduce", site, &operands.type, values.size()};
  if (values.size() > direct_bytes) {
    reduce_for(Audience::all, engine, call, operands);
    return;
  }
  engine.collective(call, {.share = values, .combiner = operands.combiner},
                    [&](const Delivery& delivery) {
                      engine.scratch().folder.fold(delivery.shares, engine.size(),
                                                   operands.combiner, values.data());
                      if (Flow* flow = engine.flow()) {
                        flow->begin_shares(values.size(), true);
                        flow->sent_to_each(values.size());
                        flow->received_from_each(values.size());
                      }
                    });
}

void reduce(World& world, const Operands& operands, int root, const Site& site) {
  Engine& engine = engine_of(world);
  const Call call{"reduce", site, &operands.type, operands.values.size(), root};
  require_root(engine, call, root);
  reduce_for(Audience::root, engine, call, operands);
}

}  // namespace bsp::detail
