#include "runtime/superstep/neighbourhood.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/memory/memory_scope.hpp"
#include "core/sorted_set.hpp"
#include "runtime/channel/error_text.hpp"
#include "transport/neighbour_transport.hpp"

namespace bsp::detail {

NeighbourChannel connect_neighbours(Engine& parent, std::vector<int> neighbours, std::string scope,
                                    std::uint32_t number) {
  const RuntimeMemory for_runtime;
  Channel& all = parent.channel();
  if (!all.is_group()) parent.context().expect_groups(all);
  auto transport = std::make_unique<NeighbourTransport>(all.transport(), std::move(neighbours));
  Links& links = transport->links();
  const std::span<const int> partners = links.partners();
  std::vector<Segment> offers;
  for (std::size_t place = 0; place < partners.size(); ++place) {
    if (!links.offer(place).empty()) offers.push_back({partners[place], links.offer(place)});
  }
  const Inbound& inbound = all.exchange("the connecting of neighbours",
                                        {.control = {.order = number}, .segments = offers});
  for (std::size_t place = 0; place < inbound.messages.size(); ++place)
    links.accept(place, inbound.messages[place].bytes);
  return {std::make_shared<Channel>(std::move(transport), all.watchdog(),
                                    Channel::Identity{true, std::move(scope)}),
          inbound.control.order};
}

std::unique_ptr<Engine> Engine::neighbourhood(std::span<const std::int64_t> ranks,
                                              const Site& site) {
  std::vector<int> neighbours;
  for (const std::int64_t rank : ranks) {
    if (rank < 0 || rank >= channel_->size()) {
      channel_->throw_usage(fmt::format("neighbourhood names rank {}, but the ranks are 0..{}",
                                        rank, channel_->size() - 1),
                            &site);
    }
    if (rank != channel_->rank()) neighbours.push_back(static_cast<int>(rank));
  }
  sort_and_drop_repeats(neighbours);
  const std::uint64_t greeting = 0;
  std::vector<Segment> greetings;
  greetings.reserve(neighbours.size());
  for (const int rank : neighbours) greetings.push_back({rank, bytes_of(greeting)});

  std::unique_ptr<Engine> near;
  team_.collective(
      {"neighbourhood", site}, {.segments = greetings}, [&](const ReceivedContributions& received) {
        const RuntimeMemory for_runtime;
        if (TrafficCounter* counter = team_.counter()) {
          for (const auto& [rank, bytes] : greetings) counter->sent(rank, bytes.size());
          for (const auto& [rank, bytes] : received.segments) counter->received(rank, bytes.size());
        }
        for (const Segment& segment : received.segments) neighbours.push_back(segment.rank);
        sort_and_drop_repeats(neighbours);
        std::string scope = fmt::format(" in the neighbourhood made at {}{}",
                                        source_line(site.location), channel_->scope());
        near = std::make_unique<Engine>(
            context_, connect_neighbours(*this, std::move(neighbours), std::move(scope)).channel);
        context_->start_forwarding();
      });
  return near;
}

}  // namespace bsp::detail
