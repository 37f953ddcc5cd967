#include "trace/assembler/message_steps.hpp"

#include <numeric>

#include "core/sorted_set.hpp"

namespace bsp::detail::trace {
namespace {

/// Each time that matches are held back they are looked at again.
constexpr int most_times_held_back = 16;
/// Less compute between a send and a wait is only the way from one call to the next.
constexpr Nanoseconds least_overlap = 10'000;

}  // namespace

MessageSteps::MessageSteps(std::vector<RankProgram>& ranks, const Names& names)
    : ranks_(ranks), names_(names), depths_(ranks.size()), parents_(ranks.size()) {
  std::iota(parents_.begin(), parents_.end(), 0);
}

std::vector<MessageSteps::Component> MessageSteps::components_of(std::span<const Match> matches) {
  const auto root_of = [&](int rank) {
    while (parents_[rank] != rank) rank = parents_[rank] = parents_[parents_[rank]];
    return rank;
  };
  for (const Match& match : matches) parents_[root_of(match.from)] = root_of(match.to);

  std::vector<Component> components;
  std::unordered_map<int, std::size_t> places;
  std::vector<int> members;
  for (const Match& match : matches) {
    const auto [place, is_new] = places.try_emplace(root_of(match.from), components.size());
    if (is_new) components.emplace_back();
    components[place->second].matches.push_back(match);
    components[place->second].left_over -= match.receive ? 2 : 1;
    members.insert(members.end(), {match.from, match.to});
  }
  sort_and_drop_repeats(members);
  for (const int rank : members)
    components[places[root_of(rank)]].left_over +=
        static_cast<std::ptrdiff_t>(ranks_[rank].undone_count());
  for (const int rank : members) parents_[rank] = rank;
  return components;
}

Names::Id MessageSteps::name_of(std::span<const Match> matches) const {
  std::map<Names::Id, std::size_t> counts;
  for (const Match& match : matches) {
    ++counts[match.receive ? ranks_[match.to].round()[*match.receive].name
                           : ranks_[match.from].round()[match.send].name];
  }
  // Ties go by the name and not by its number, so that runs on other rank counts choose alike.
  return std::ranges::max_element(counts,
                                  [&](const auto& one, const auto& other) {
                                    return std::tie(one.second, names_[other.first]) <
                                           std::tie(other.second, names_[one.first]);
                                  })
      ->first;
}

std::vector<Step> MessageSteps::take(std::vector<Match>& matches) {
  const std::vector<Component> components = components_of(matches);
  // Where some ranks are a round behind, the others wait for them. Else one exchange would be torn
  // into several supersteps, each mixed with parts of the next.
  const bool holds_back =
      times_held_back_ < most_times_held_back &&
      std::ranges::any_of(components, [](const Component& each) { return each.left_over == 0; });
  matches.clear();
  std::map<Names::Id, std::vector<Match>> by_name;
  for (const Component& component : components) {
    std::vector<Match>& to =
        holds_back && component.left_over > 0 ? matches : by_name[name_of(component.matches)];
    to.insert(to.end(), component.matches.begin(), component.matches.end());
  }
  times_held_back_ = matches.empty() ? 0 : times_held_back_ + 1;
  std::vector<Step> steps;
  steps.reserve(by_name.size());
  for (const auto& [name, own] : by_name) steps.push_back(execute(name, own));
  return steps;
}

Step MessageSteps::execute(Names::Id name, std::span<const Match> matches) {
  std::map<int, std::vector<std::size_t>> places;
  for (const Match& match : matches) {
    places[match.from].push_back(match.send);
    std::vector<std::size_t>& receives = places[match.to];
    if (match.receive) receives.push_back(*match.receive);
  }
  Step step{.name = name, .is_among_neighbours = true};
  for (auto& [rank, own] : places) {
    std::ranges::sort(own);
    step.members.push_back(ranks_[rank].execute(own));
  }
  // The target of a one-sided transfer takes part without knowing.
  for (const Match& match : matches) {
    for (const Transfer& transfer : ranks_[match.from].round()[match.send].transfers) {
      if (places.try_emplace(transfer.messages.peer).second)
        step.members.push_back({transfer.messages.peer});
    }
  }
  std::ranges::sort(step.members, {}, &Member::rank);

  for (const Match& match : matches) {
    const Operation& send = ranks_[match.from].round()[match.send];
    step.member(match.to).awaited.push_back(match.from);
    if (send.event.kind == Kind::flush) {
      step.method = Method::gets;  // It waits for an answer.
    } else if ((send.event.flags & flag::is_signal) == 0) {
      step.add_messages(match.from, match.to, 1, send.event.bytes);
    }
    for (const auto& [messages, is_inbound] : send.transfers) {
      const auto [peer, count, bytes] = messages;
      step.add_messages(is_inbound ? peer : match.from, is_inbound ? match.from : peer, count,
                        bytes);
    }
  }
  for (Member& member : step.members) sort_and_drop_repeats(member.awaited);
  const Nanoseconds overlap =
      std::transform_reduce(step.members.begin(), step.members.end(), Nanoseconds{0}, std::plus{},
                            std::mem_fn(&Member::overlap));
  step.is_started = overlap >= least_overlap * std::ssize(step.members);
  if (is_pipelined(step)) {
    step.pipelining = std::ranges::any_of(step.members, &Member::is_serial)
                          ? Pipelining::serial
                          : Pipelining::concurrent;
  }
  return step;
}

bool MessageSteps::is_pipelined(const Step& step) {
  std::uint64_t deepest = 0;
  std::vector<std::uint64_t> depths;
  for (const Member& member : step.members) {
    deepest = std::max(deepest, depths_[member.rank]);
    std::uint64_t& depth = depths.emplace_back(depths_[member.rank]);
    for (const int sender : member.awaited) depth = std::max(depth, depths_[sender] + 1);
  }
  for (std::size_t place = 0; place < depths.size(); ++place)
    depths_[step.members[place].rank] = depths[place];
  return step.method == Method::messages && std::ranges::max(depths) == deepest;
}

void MessageSteps::note_collective(const Step& step) {
  std::uint64_t deepest = 0;
  for (const Member& member : step.members) deepest = std::max(deepest, depths_[member.rank]);
  for (const Member& member : step.members) depths_[member.rank] = deepest + 1;
}

}  // namespace bsp::detail::trace
