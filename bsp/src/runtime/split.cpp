#include <algorithm>

#include "runtime/engine.hpp"

namespace bsp::detail {

std::unique_ptr<Engine> split(Engine& parent, int colour, int key, const Site& site) {
  struct Wish {
    int colour;
    int key;
  };
  const Wish own{colour, key};
  const bool splits_all = parent.members().empty();
  // A rank that kept its records, and then computed for long, would hold up those of all groups.
  if (splits_all && parent.recorder()) parent.recorder()->ask_for_flush();
  std::unique_ptr<Engine> group;
  parent.collective({"split", site}, {.share = bytes_of(own)}, [&](const Delivery& delivery) {
    const auto wish_of = [&](int rank) { return load<Wish>(delivery.shares[rank].bytes.data()); };
    std::vector<int> ranks;
    for (int rank = 0; rank < parent.size(); ++rank) {
      if (wish_of(rank).colour == colour) ranks.push_back(rank);
    }
    const int lowest = ranks[0];
    std::ranges::stable_sort(ranks, {}, [&](int rank) { return wish_of(rank).key; });
    if (Flow* flow = parent.flow()) {
      flow->begin_shares(sizeof own, false);
      flow->sent_to_each(sizeof own);
      flow->received_from_each(sizeof own);
    }

    if (splits_all) parent.family().expect_groups(parent.channel(), parent.step());

    // The transport's split would wait for ever for a rank that found a bad request in this sync.
    parent.channel().exchange("split", parent.step(), {});
    group =
        parent.make_group(parent.channel().transport().split(lowest, key), std::move(ranks), site);
  });
  return group;
}

}  // namespace bsp::detail
