#include "trace/assembler/replay.hpp"

#include "core/buffer.hpp"
#include "trace/assembler/collective_steps.hpp"

namespace bsp::detail::trace {

Replay::Replay(std::vector<RankProgram>& ranks, const Names& names, const Groups& groups)
    : ranks_(ranks), groups_(groups), message_steps_(ranks, names) {}

void Replay::offer_message(int rank, std::size_t place) {
  const Event& event = ranks_[rank].round()[place].event;
  const bool is_send = event.kind == Kind::send;
  const int from = is_send ? rank : event.peer;
  const int to = is_send ? event.peer : rank;
  const auto entry = channels_.try_emplace({from, to, event.key}).first;
  Channel& channel = entry->second;
  if (!is_send && channel.early_count > 0) {
    --channel.early_count;
    ranks_[rank].skip(place);
  } else if (channel.waiting.empty() || channel.are_sends == is_send) {
    channel.waiting.push_back(place);
    channel.are_sends = is_send;
  } else {
    const std::size_t other = channel.waiting.front();
    channel.waiting.pop_front();
    ready_matches_.push_back({from, to, is_send ? place : other, is_send ? other : place});
  }
  if (channel.waiting.empty() && channel.early_count == 0) channels_.erase(entry);
}

void Replay::offer_collective(int rank) {
  const Operation& operation = ranks_[rank].round()[0];
  const CollectiveKey key{operation.event.key,
                          load<CollectiveCall>(text_bytes(operation.payload).data()).sequence};
  const std::size_t size = groups_.at(key.first).size();
  // A collective of one rank moves nothing, unless it is a superstep that the program has named.
  if (size == 1 && ranks_.size() > 1 && operation.payload.size() == sizeof(CollectiveCall)) {
    ranks_[rank].skip(0);
    return;
  }
  Collective& collective = collectives_[key];
  if (collective.late_count > 0) {
    ranks_[rank].skip(0);
    if (--collective.late_count == 0) collectives_.erase(key);
    return;
  }
  collective.arrived.push_back(rank);
  if (collective.arrived.size() == size) ready_collectives_.push_back(key);
}

void Replay::advance(int rank) {
  RankProgram& program = ranks_[rank];
  while (program.undone_count() == 0 && program.next_round()) {
    const Kind kind = program.round()[0].event.kind;
    if (kind == Kind::collective) {
      offer_collective(rank);
    } else if (kind == Kind::flush) {
      ready_matches_.push_back({rank, rank, 0, std::nullopt});
    } else {
      for (std::size_t place = 0; place < program.round().size(); ++place)
        offer_message(rank, place);
    }
  }
}

std::vector<Step> Replay::execute_collective(const CollectiveKey& key) {
  Collective& collective = collectives_.at(key);
  std::vector<int> members = std::exchange(collective.arrived, {});
  collective.late_count = groups_.at(key.first).size() - members.size();
  if (collective.late_count == 0) collectives_.erase(key);

  std::ranges::sort(members);
  Step step;
  std::vector<const Operation*> operations;
  std::map<Names::Id, std::size_t> name_counts;
  for (const int rank : members) {
    step.members.push_back(ranks_[rank].execute(std::array<std::size_t, 1>{0}));
    operations.push_back(ranks_[rank].round().data());
    const Names::Id name = operations.back()->name;
    if (++name_counts[name] > (name == step.name ? 0 : name_counts[step.name])) step.name = name;
  }
  message_steps_.note_collective(step);
  return steps_of_collective(std::move(step), operations);
}

bool Replay::release() {
  for (auto& [key, channel] : channels_) {
    if (!channel.are_sends) continue;
    channel.early_count += channel.waiting.size();
    for (const std::size_t place : std::exchange(channel.waiting, {}))
      ready_matches_.push_back({std::get<0>(key), std::get<1>(key), place, std::nullopt});
  }
  if (!ready_matches_.empty()) return true;

  // A broadcast's root need not wait for the others, nor need a non-blocking collective's members
  // wait at the same point.
  const auto fullest = std::ranges::max_element(
      collectives_, {}, [](const auto& entry) { return entry.second.arrived.size(); });
  if (fullest != collectives_.end() && !fullest->second.arrived.empty()) {
    ready_collectives_.push_back(fullest->first);
    return true;
  }

  // What remains are receives whose sender's trace has ended early.
  std::set<int> receivers;
  std::erase_if(channels_, [&](const auto& entry) {
    const int rank = std::get<1>(entry.first);
    for (const std::size_t place : entry.second.waiting) {
      ranks_[rank].skip(place);
      receivers.insert(rank);
    }
    return !entry.second.waiting.empty();
  });
  for (const int rank : receivers) advance(rank);
  return !receivers.empty();
}

void Replay::run(FunctionRef<void(const Step&)> write) {
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) advance(rank);
  while (!ready_matches_.empty() || !ready_collectives_.empty() || release()) {
    std::vector<Step> steps;
    // Ranks that come from a collective may join an exchange that others are ready for.
    for (const CollectiveKey& key : std::exchange(ready_collectives_, {}))
      std::ranges::move(execute_collective(key), std::back_inserter(steps));
    if (steps.empty() && !ready_matches_.empty()) steps = message_steps_.take(ready_matches_);
    for (const Step& step : steps) write(step);
    for (const Step& step : steps) {
      for (const Member& member : step.members) advance(member.rank);
    }
  }
}

}  // namespace bsp::detail::trace
