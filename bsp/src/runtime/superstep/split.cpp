#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/memory/memory_scope.hpp"
#include "runtime/channel/error_text.hpp"
#include "runtime/superstep/engine.hpp"

namespace bsp::detail {
namespace {

/// How messages name a group. See Channel::Identity::scope.
std::string scope_of_group(std::span<const int> ranks, const Site& site) {
  constexpr std::size_t most_named_ranks = 8;
  return fmt::format(" of the group {{{}{}}} split at {}",
                     fmt::join(ranks.first(std::min(ranks.size(), most_named_ranks)), ", "),
                     ranks.size() > most_named_ranks ? ", ..." : "", source_line(site.location));
}

}  // namespace

std::unique_ptr<Engine> Engine::split(int colour, int key, const Site& site) {
  const std::array own{colour, key};
  const bool splits_all = !channel_->is_group();
  // Supersteps reach the ledger in order. If one rank kept its records so far and then computed for
  // long, no group's later supersteps could be written.
  if (splits_all && recorder()) recorder()->ask_for_flush();
  std::unique_ptr<Engine> group;
  team_.collective(
      {"split", site}, {.share = bytes_of(own)}, [&](const ReceivedContributions& all) {
        const RuntimeMemory for_runtime;
        // The transport excludes ranks with a negative colour, so each colour is replaced by the
        // lowest rank that has it.
        const int lowest = std::ranges::find(all.shares, colour, [](const Share& share) {
                             return load<int>(share.bytes.data());
                           })->first_rank;
        if (TrafficCounter* counter = team_.counter()) {
          counter->begin_shares(sizeof own, false);
          counter->sent_to_each(sizeof own);
          counter->received_from_each(sizeof own);
        }

        if (splits_all) context_->expect_groups(*channel_);
        context_->start_forwarding();

        // The transport's split would wait for ever for a rank that found a bad request in this
        // sync.
        channel_->exchange("split");
        std::unique_ptr<Transport> transport = channel_->transport().split(lowest, key);
        Channel::Identity identity{true, scope_of_group(*transport->members(), site)};
        group = std::make_unique<Engine>(
            context_, std::make_shared<Channel>(std::move(transport), channel_->watchdog(),
                                                std::move(identity)));
      });
  return group;
}

}  // namespace bsp::detail
