#include "runtime/channel/stall_report.hpp"

#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bsp::detail {
namespace {

constexpr std::size_t most_runs = 16;
constexpr std::size_t most_places = 16;

/// Returns the ranks that take part in the exchange of `wait`, but are not waiting in it.
std::vector<int> missing_from(const WaitState& wait, const WaitStates& states) {
  std::vector<int> missing;
  for (const RankRange& range : wait.members) {
    for (int place = 0; place < range.count; ++place) {
      const auto found = states.find(range[place]);
      if (found == states.end() || found->second.exchange != wait.exchange)
        missing.push_back(range[place]);
    }
  }
  return missing;
}

/// Returns the neighbours that any of `ranks` waits for.
std::vector<int> awaited_by(std::span<const int> ranks, const WaitStates& states) {
  std::set<int> awaited;
  for (const int rank : ranks) {
    for (const RankRange& range : states.at(rank).members) {
      for (int place = 0; place < range.count; ++place) awaited.insert(range[place]);
    }
  }
  return {awaited.begin(), awaited.end()};
}

/// Groups the ranks by exchange and place. The groups are sorted by their lowest rank.
std::vector<std::vector<int>> ranks_by_place(const WaitStates& states) {
  std::map<std::pair<ExchangeCount, std::string_view>, std::vector<int>> by_place;
  for (const auto& [rank, state] : states) by_place[{state.exchange, state.place}].push_back(rank);
  std::vector<std::vector<int>> sets;
  sets.reserve(by_place.size());
  for (auto& [place, ranks] : by_place) sets.push_back(std::move(ranks));
  std::ranges::sort(sets);
  return sets;
}

}  // namespace

std::string ranks_text(std::vector<int> ranks) {
  std::ranges::sort(ranks);
  std::vector<std::string> runs;
  std::size_t end = 0;
  for (std::size_t first = 0; first < ranks.size() && runs.size() < most_runs; first = end) {
    for (end = first + 1; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) ++end;
    if (end - first == 2) --end;
    runs.push_back(end - first == 1 ? std::to_string(ranks[first])
                                    : fmt::format("{}..{}", ranks[first], ranks[end - 1]));
  }
  if (end < ranks.size()) runs.push_back(fmt::format("and {} more", ranks.size() - end));
  return fmt::format("rank{} {}", ranks.size() == 1 ? "" : "s", fmt::join(runs, ", "));
}

std::string stall_report(const WaitStates& states, int rank_count, std::span<const int> queued) {
  const auto sets = ranks_by_place(states);
  std::string text;
  std::vector<std::string_view> last_seen(rank_count);
  for (const std::vector<int>& ranks : std::span(sets).first(std::min(sets.size(), most_places))) {
    const WaitState& wait = states.at(ranks[0]);
    const std::vector<int> missing =
        wait.is_among_neighbours ? awaited_by(ranks, states) : missing_from(wait, states);
    text += fmt::format("\n  {} wait{} in {}", ranks_text(ranks), ranks.size() == 1 ? "s" : "",
                        wait.place);
    if (!missing.empty()) text += "; missing: " + ranks_text(missing);
    for (const int rank : missing) {
      if (last_seen[rank].empty()) last_seen[rank] = wait.previous_place;
    }
  }
  if (sets.size() > most_places)
    text += fmt::format("\n  others wait in {} more places", sets.size() - most_places);

  std::map<std::string_view, std::vector<int>> elsewhere;
  for (int rank = 0; rank < rank_count; ++rank) {
    if (!states.contains(rank) && !std::ranges::binary_search(queued, rank))
      elsewhere[last_seen[rank]].push_back(rank);
  }
  for (const auto& [place, ranks] : elsewhere) {
    text +=
        fmt::format("\n  {} {} in no sync{}{}", ranks_text(ranks), ranks.size() == 1 ? "is" : "are",
                    place.empty() ? "" : "; last seen ", place);
  }
  if (!queued.empty()) {
    text += fmt::format("\n  {} cannot run, since the worker thread is taken",
                        ranks_text({queued.begin(), queued.end()}));
  }
  return text;
}

std::string long_wait_headline(double seconds) {
  return fmt::format("bsp: note: ranks have waited for {:g} s; the run goes on", seconds);
}

}  // namespace bsp::detail
