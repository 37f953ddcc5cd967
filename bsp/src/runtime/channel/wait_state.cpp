#include "runtime/channel/wait_state.hpp"

#include <set>

namespace bsp::detail {
namespace {

template <class List>
void pack_list(const List& items, Buffer& out) {
  out.push(items.size());
  out.append(std::as_bytes(std::span(items)));
}

template <class List>
void unpack_list(ByteReader& reader, List& items) {
  items.resize(reader.read<std::size_t>());
  const MutableBytes room = std::as_writable_bytes(std::span(items));
  copy_bytes(room.data(), reader.take(room.size()));
}

/// What a rank waits in. An exchange among neighbours ends for each rank by itself, so there the
/// rank is part of the identity; else that is -1.
using WaitId = std::pair<ExchangeCount, int>;

WaitId id_of(int rank, const WaitState& state) {
  return {state.exchange, state.is_among_neighbours ? rank : -1};
}

bool has_yet_to_post(const WaitState& state, const ExchangeCount& exchange) {
  return std::ranges::any_of(state.progress, [&](const ExchangeCount& posted) {
    return posted.transport == exchange.transport && posted.count < exchange.count;
  });
}

/// For each wait, those in which its missing members wait. It cannot end before they do.
std::map<WaitId, std::set<WaitId>> blockers_of(const WaitStates& states) {
  std::map<WaitId, std::set<WaitId>> blockers;
  for (const auto& [rank, state] : states) {
    if (!state.is_among_neighbours) blockers.try_emplace(id_of(rank, state));
  }
  for (const auto& [rank, state] : states) {
    for (const ExchangeCount& posted : state.progress) {
      for (auto later = blockers.upper_bound({posted, -1});
           later != blockers.end() && later->first.first.transport == posted.transport; ++later)
        later->second.insert(id_of(rank, state));
    }
  }
  for (const auto& [rank, state] : states) {
    if (!state.is_among_neighbours) continue;
    std::set<WaitId>& own = blockers[id_of(rank, state)];
    for (const RankRange& range : state.members) {
      for (int place = 0; place < range.count; ++place) {
        const auto other = states.find(range[place]);
        if (other != states.end() && has_yet_to_post(other->second, state.exchange))
          own.insert(id_of(other->first, other->second));
      }
    }
  }
  return blockers;
}

}  // namespace

void WaitState::pack(Buffer& out) const {
  out.push(exchange);
  out.push(is_overdue);
  out.push(outside_block);
  out.push(is_among_neighbours);
  pack_list(members, out);
  pack_list(progress, out);
  for (const std::string* text : {&place, &previous_place, &failure}) pack_list(*text, out);
}

WaitState WaitState::unpack(ByteReader& reader) {
  WaitState state{.exchange = reader.read<ExchangeCount>(),
                  .is_overdue = reader.read<bool>(),
                  .outside_block = reader.read<bool>(),
                  .is_among_neighbours = reader.read<bool>()};
  unpack_list(reader, state.members);
  unpack_list(reader, state.progress);
  for (std::string* text : {&state.place, &state.previous_place, &state.failure})
    unpack_list(reader, *text);
  return state;
}

std::vector<int> deadlocked_ranks(const WaitStates& states) {
  std::map<WaitId, std::set<WaitId>> blockers = blockers_of(states);

  // Repeatedly remove the exchanges that nothing blocks. Those that remain depend on a cycle.
  std::map<WaitId, std::vector<WaitId>> blocked_by;
  std::vector<WaitId> able_to_end;
  for (const auto& [exchange, others] : blockers) {
    for (const WaitId& other : others) blocked_by[other].push_back(exchange);
    if (others.empty()) able_to_end.push_back(exchange);
  }
  for (std::size_t next = 0; next < able_to_end.size(); ++next) {
    const WaitId ended = able_to_end[next];
    for (const WaitId& exchange : blocked_by[ended]) {
      blockers[exchange].erase(ended);
      if (blockers[exchange].empty()) able_to_end.push_back(exchange);
    }
  }

  std::vector<int> ranks;
  for (const auto& [rank, state] : states) {
    if (!blockers[id_of(rank, state)].empty()) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace bsp::detail
