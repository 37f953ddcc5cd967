#include <algorithm>
#include <array>

#include "runtime/engine.hpp"

namespace bsp::detail {

std::unique_ptr<Engine> split(Engine& parent, int colour, int key, const Site& site) {
  const std::array own{colour, key};
  const bool splits_all = parent.members().empty();
  // A rank that kept its records, and then computed for long, would hold up those of all groups.
  if (splits_all && parent.recorder()) parent.recorder()->ask_for_flush();
  std::unique_ptr<Engine> group;
  parent.collective({"split", site}, {.share = bytes_of(own)}, [&](const Delivery& delivery) {
    // The transport takes no negative colours, so the lowest rank of each stands for it.
    const int lowest = std::ranges::find(delivery.shares, colour, [](const Share& share) {
                         return load<int>(share.bytes.data());
                       })->first_rank;
    if (Flow* flow = parent.flow()) {
      flow->begin_shares(sizeof own, false);
      flow->sent_to_each(sizeof own);
      flow->received_from_each(sizeof own);
    }

    if (splits_all) parent.family().expect_groups(parent.channel(), parent.step());

    // The transport's split would wait for ever for a rank that found a bad request in this sync.
    parent.channel().exchange("split", parent.step(), {});
    group = parent.make_group(parent.channel().transport().split(lowest, key), site);
  });
  return group;
}

}  // namespace bsp::detail
