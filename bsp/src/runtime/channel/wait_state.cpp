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

}  // namespace

void WaitState::pack(Buffer& out) const {
  out.push(exchange);
  out.push(is_overdue);
  out.push(outside_block);
  pack_list(members, out);
  pack_list(progress, out);
  for (const std::string* text : {&place, &previous_place, &failure}) pack_list(*text, out);
}

WaitState WaitState::unpack(ByteReader& reader) {
  WaitState state{.exchange = reader.read<ExchangeCount>(),
                  .is_overdue = reader.read<bool>(),
                  .outside_block = reader.read<bool>()};
  unpack_list(reader, state.members);
  unpack_list(reader, state.progress);
  for (std::string* text : {&state.place, &state.previous_place, &state.failure})
    unpack_list(reader, *text);
  return state;
}

std::vector<int> deadlocked_ranks(const WaitStates& states) {
  // An exchange cannot end before those in which its missing members wait.
  std::map<ExchangeCount, std::set<ExchangeCount>> blockers;
  for (const auto& [rank, state] : states) blockers.try_emplace(state.exchange);
  for (const auto& [rank, state] : states) {
    for (const ExchangeCount& posted : state.progress) {
      for (auto later = blockers.upper_bound(posted);
           later != blockers.end() && later->first.transport == posted.transport; ++later)
        later->second.insert(state.exchange);
    }
  }

  // Repeatedly remove the exchanges that nothing blocks. Those that remain depend on a cycle.
  std::map<ExchangeCount, std::vector<ExchangeCount>> blocked_by;
  std::vector<ExchangeCount> able_to_end;
  for (const auto& [exchange, others] : blockers) {
    for (const ExchangeCount& other : others) blocked_by[other].push_back(exchange);
    if (others.empty()) able_to_end.push_back(exchange);
  }
  for (std::size_t next = 0; next < able_to_end.size(); ++next) {
    const ExchangeCount ended = able_to_end[next];
    for (const ExchangeCount& exchange : blocked_by[ended]) {
      blockers[exchange].erase(ended);
      if (blockers[exchange].empty()) able_to_end.push_back(exchange);
    }
  }

  std::vector<int> ranks;
  for (const auto& [rank, state] : states) {
    if (!blockers[state.exchange].empty()) ranks.push_back(rank);
  }
  return ranks;
}

}  // namespace bsp::detail
