#include <bsp/collectives/reduce.hpp>

#include "collectives/transfer.hpp"

namespace bsp::detail {
namespace {

/// Up to this size an all_reduce bypasses `transfer`, whose set-up would take as long as the
/// reduction itself.
constexpr std::size_t short_path_bytes = 1024;

void reduce_for(Receivers receivers, Team& team, const Call& call, const Operands& operands) {
  const auto& [values, type, combiner] = operands;
  const bool wants_result = receivers == Receivers::all || call.root == team.rank();
  const auto fold_into = [&](std::byte* target) {
    return [&, target](std::span<const Share> chunks, std::size_t offset) {
      if (target != nullptr)
        team.scratch().folder.fold(chunks, team.size(), operands.combiner, target + offset);
    };
  };
  if (!takes_two_stages(team, values.size())) {
    transfer(team, call, {.input = values, .receivers = receivers, .combiner = combiner},
             fold_into(wants_result ? values.data() : nullptr));
    return;
  }
  MutableBytes block = block_of(values, type, team.rank(), team.size());
  Buffer aside(MemoryBlock::Use::temporary);
  if (!wants_result) block = {aside.extend(block.size()), block.size()};
  transfer(team, call, {.input = values, .parts = blocks_of(team, values, type)},
           fold_into(block.data()));
  join_blocks(team, call, block, values, receivers);
}

}  // namespace

void all_reduce(World& world, const Operands& operands, const Site& site) {
  Team& team = team_of(world);
  const MutableBytes values = operands.values;
  const Call call{"all_reduce", site, &operands.type, values.size()};
  if (values.size() > short_path_bytes) {
    reduce_for(Receivers::all, team, call, operands);
    return;
  }
  team.collective(call, {.share = values, .combiner = operands.combiner},
                  [&](const ReceivedContributions& received) {
                    team.scratch().folder.fold(received.shares, team.size(), operands.combiner,
                                               values.data());
                    if (TrafficCounter* counter = team.counter()) {
                      counter->begin_shares(values.size(), true);
                      counter->sent_to_each(values.size());
                      counter->received_from_each(values.size());
                    }
                  });
}

void reduce(World& world, const Operands& operands, int root, const Site& site) {
  Team& team = team_of(world);
  const Call call{"reduce", site, &operands.type, operands.values.size(), root};
  require_root(team, call, root);
  reduce_for(Receivers::root, team, call, operands);
}

}  // namespace bsp::detail
