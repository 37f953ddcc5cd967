#include "cost/clocks/awaited_ranks.hpp"

#include <numeric>
#include <optional>
#include <unordered_map>

namespace bsp::detail {
namespace {

std::span<const int> neighbours_of(int rank, const Superstep& step, const NeighbourGraph* graph) {
  for (const NeighbourGraph* lists : {&step.other_neighbours, graph}) {
    if (lists == nullptr) continue;
    if (const auto found = lists->find(rank); found != lists->end()) return found->second;
  }
  return {};
}

}  // namespace

std::vector<std::size_t> latest_awaited(const Superstep& step, const NeighbourGraph* graph,
                                        std::span<const double> starts) {
  std::unordered_map<int, std::size_t> places;
  for (std::size_t place = 0; place < step.group.size(); ++place) places[step.group[place]] = place;
  const auto place_of = [&](int rank) -> std::optional<std::size_t> {
    if (step.group.empty()) return rank;
    const auto found = places.find(rank);
    return found == places.end() ? std::nullopt : std::optional(found->second);
  };
  const auto marks_of = [&](const std::vector<int>& ranks) {
    std::vector<bool> marks(starts.size(), ranks.empty());
    for (const int rank : ranks) {
      if (const auto place = place_of(rank)) marks[*place] = true;
    }
    return marks;
  };
  const std::vector<bool> is_awaited = marks_of(step.awaited);
  const std::vector<bool> is_waiting = marks_of(step.waiting);

  std::vector<std::size_t> latest(starts.size());
  std::iota(latest.begin(), latest.end(), 0);
  const auto consider = [&](std::size_t place, std::optional<std::size_t> other) {
    if (other && is_waiting[place] && is_awaited[*other] && starts[*other] > starts[latest[place]])
      latest[place] = *other;
  };
  if (graph == nullptr && step.other_neighbours.empty()) {
    std::optional<std::size_t> last;
    for (std::size_t place = 0; place < starts.size(); ++place) {
      if (is_awaited[place] && (!last || starts[place] > starts[*last])) last = place;
    }
    for (std::size_t place = 0; place < starts.size(); ++place) consider(place, last);
    return latest;
  }
  for (std::size_t place = 0; place < starts.size(); ++place) {
    for (const int rank : neighbours_of(step.rank_at(place), step, graph))
      consider(place, place_of(rank));
  }
  return latest;
}

}  // namespace bsp::detail
