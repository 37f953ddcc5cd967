#include <bsp/collectives/broadcast.hpp>

#include "collectives/transfer.hpp"
#include "core/collective_thresholds.hpp"

namespace bsp::detail {
namespace {

/// Runs one superstep of rendezvous transfers. `part_of(from, to)` is the part of `values` that
/// `from` sends to `to`.
template <class PartOf>
void move_by_rendezvous(Team& team, const Call& call, MutableBytes values, PartOf part_of) {
  transfer_by_rendezvous(team, call, values, [&](Bytes input, int other, SendRecv& send_recv) {
    if (other == team.rank()) {
      // Restore the root's input, which a put or get of this sync may have overwritten.
      if (other == call.root) send_recv = {input, values};
    } else {
      const Bytes sent = part_of(team.rank(), other);
      send_recv = {sent.empty() ? sent : input.subspan(sent.data() - values.data(), sent.size()),
                   part_of(other, team.rank())};
    }
  });
}

void broadcast_long(Team& team, const Call& call, MutableBytes values, int root) {
  const auto block = [&](int rank) { return block_of(values, *call.type, rank, team.size()); };
  if (!takes_two_stages(team, values.size())) {
    move_by_rendezvous(team, call, values,
                       [&](int from, int) { return from == root ? values : MutableBytes(); });
    return;
  }
  move_by_rendezvous(team, call, values,
                     [&](int from, int to) { return from == root ? block(to) : MutableBytes(); });
  move_by_rendezvous(team, call, values, [&](int from, int) { return block(from); });
}

}  // namespace

void broadcast(World& world, MutableBytes values, const ElementType& type, int root,
               const Site& site) {
  Team& team = team_of(world);
  const Call call{"broadcast", site, &type, values.size(), root};
  require_root(team, call, root);
  if (values.size() >= rendezvous_part_bytes * team.size()) {
    broadcast_long(team, call, values, root);
    return;
  }
  const bool has_two_stages = takes_two_stages(team, values.size());
  const MutableBytes target =
      has_two_stages ? block_of(values, type, team.rank(), team.size()) : values;

  TransferPlan plan{.receivers = has_two_stages ? Receivers::none : Receivers::all};
  if (team.rank() == root) {
    plan.input = values;
    if (has_two_stages) plan.parts = blocks_of(team, values, type);
  }
  transfer(team, call, plan, [&](std::span<const Share> chunks, std::size_t offset) {
    for (const Share& chunk : chunks) copy_unless_in_place(target.data() + offset, chunk.bytes);
  });
  if (has_two_stages) join_blocks(team, call, target, values, Receivers::all);
}

}  // namespace bsp::detail
