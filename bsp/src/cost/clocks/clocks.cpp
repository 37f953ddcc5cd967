#include "cost/clocks/clocks.hpp"

#include <algorithm>
#include <tuple>

#include "cost/clocks/awaited_ranks.hpp"

namespace bsp::detail {

bool can_be_started(std::string_view collective) {
  return collective.empty() || collective == "all_reduce" || collective.ends_with("pipeline") ||
         collective.ends_with("halo");
}

void add_seconds(Cost& cost, double compute, double communication, double latency) {
  cost.compute_seconds += compute;
  cost.communication_seconds += communication;
  cost.latency_seconds += latency;
  cost.predicted_seconds = cost.compute_seconds + cost.communication_seconds + cost.latency_seconds;
}

void Clocks::Chain::add_work(const Price::Work& work, double times) {
  w += times * work.w;
  compute_seconds += times * work.seconds;
  gpu_seconds += times * work.gpu_seconds;
}

void Clocks::Chain::add_exchanges(const Superstep& step, const Price& price, double hidden,
                                  std::uint64_t count) {
  const auto times = static_cast<double>(count);
  const auto [communication, latency] =
      without_hidden(price.communication_seconds, price.latency_seconds, hidden);
  supersteps += count;
  h += times * step.h;
  communication_seconds += times * communication;
  latency_seconds += times * latency;
  hidden_seconds += times * hidden;
}

const Clocks::Chain& Clocks::clock_of(int rank) const {
  const auto found = ahead_.find(rank);
  return found == ahead_.end() ? common_ : found->second;
}

void Clocks::add(const Superstep& step, Price& price, const NeighbourGraph* graph, int p,
                 std::size_t row) {
  // Equal supersteps in one line soon move all neighbours on alike.
  const bool follows_graph =
      lets_ranks_drift(step, graph) && !price.by_rank.empty() && step.count == 1;
  const auto [waited_seconds, hidden_seconds] =
      follows_graph ? meet_neighbours(step, price, graph) : meet_all(step, price, p);
  spare_work_.add(step, price, hidden_seconds);
  std::tie(price.communication_seconds, price.latency_seconds) =
      without_hidden(price.communication_seconds, price.latency_seconds, hidden_seconds);

  if (row == rows_.size()) rows_.emplace_back();
  Cost& cost = rows_[row];
  const auto count = static_cast<double>(step.count);
  const double weight = count * step.rank_fraction(p);
  const double seconds = price.slowest.seconds;
  cost.supersteps += step.count;
  cost.w += count * price.slowest.w;
  cost.h += count * step.h;
  cost.gpu_seconds += weight * price.slowest.gpu_seconds;
  cost.hidden_seconds += weight * hidden_seconds;
  cost.imbalance_seconds +=
      std::max(0.0, (weight * (seconds - price.mean_seconds)) + (waited_seconds / p));
  add_seconds(cost, (weight * seconds) + (waited_seconds / p), weight * price.communication_seconds,
              weight * price.latency_seconds);
  note_gain(step, price, step.rank_fraction(p), row);
}

void Clocks::note_gain(const Superstep& step, const Price& price, double weight, std::size_t row) {
  const double free_seconds = weight * (price.slowest.seconds - price.slowest.overlap_seconds);
  rows_[unhidden_row_].overlap_gain_seconds += std::min(unhidden_seconds_, free_seconds);
  const bool could_start = !step.overlap && step.h > 0 && can_be_started(step.collective);
  unhidden_seconds_ = could_start ? weight * price.hideable_seconds : 0;
  unhidden_row_ = row;
  const auto count = static_cast<double>(step.count);
  rows_[row].overlap_gain_seconds += (count * weight * price.avoidable_seconds) +
                                     ((count - 1) * std::min(unhidden_seconds_, free_seconds));
}

Clocks::Passage Clocks::meet_all(const Superstep& step, const Price& price, int p) {
  Chain latest = common_;
  latest.add_work(price.slowest);
  double waited_seconds = 0;
  if (!ahead_.empty()) {
    latest = {};
    const std::size_t members = step.group.empty() ? p : step.group.size();
    for (std::size_t place = 0; place < members; ++place) {
      Chain arrival = clock_of(step.rank_at(place));
      waited_seconds -= arrival.seconds();
      arrival.add_work(place < price.by_rank.size() ? price.by_rank[place] : price.slowest);
      if (arrival.seconds() >= latest.seconds()) latest = arrival;
    }
    waited_seconds += static_cast<double>(members) * (latest.seconds() - price.slowest.seconds);
  }
  const double hidden_seconds = std::min(
      price.hideable_seconds, price.slowest.overlap_seconds + spare_work_.head_start(price));
  // After the first of several equal supersteps the members' clocks agree.
  latest.add_work(price.slowest, static_cast<double>(step.count - 1));
  latest.add_exchanges(step, price, hidden_seconds, step.count);
  if (step.group.empty()) {
    common_ = latest;
    ahead_.clear();
  }
  for (const int rank : step.group) ahead_[rank] = latest;
  return {waited_seconds, hidden_seconds};
}

Clocks::Passage Clocks::meet_neighbours(const Superstep& step, Price& price,
                                        const NeighbourGraph* graph) {
  const std::size_t members = price.by_rank.size();
  const double head_start = spare_work_.head_start(price);
  const auto lead_of = [&](std::size_t place) {
    return price.by_rank[place].overlap_seconds + head_start;
  };

  Passage passage{0, 0};
  std::vector<Chain> arrivals;
  arrivals.reserve(members);
  for (std::size_t place = 0; place < members; ++place) {
    arrivals.push_back(clock_of(step.rank_at(place)));
    passage.waited_seconds -= arrivals.back().seconds() + price.slowest.seconds;
    arrivals.back().add_work(price.by_rank[place]);
  }
  std::vector<double> starts(members);
  for (std::size_t place = 0; place < members; ++place)
    starts[place] = arrivals[place].seconds() - lead_of(place);
  const std::vector<std::size_t> latest = latest_awaited(step, graph, starts);
  for (std::size_t place = 0; place < members; ++place) {
    const std::size_t last = latest[place];
    const double arrival_seconds = arrivals[place].seconds();
    const double own_hidden =
        std::clamp(arrival_seconds - starts[last], 0.0, price.hideable_seconds);
    Chain end = arrivals[place];
    double hidden = own_hidden;
    if (arrival_seconds < starts[last] + price.hideable_seconds) {
      // The chain goes through the last neighbour, but only through as much of its overlapped work
      // as hides the exchange.
      end = arrivals[last];
      hidden = std::min(lead_of(last), price.hideable_seconds);
      const Price::Work& work = price.by_rank[last];
      if (work.seconds > 0)
        end.add_work(work, std::max(hidden - lead_of(last), -work.seconds) / work.seconds);
    }
    end.add_exchanges(step, price, hidden, 1);
    const double met_seconds =
        end.seconds() - (price.communication_seconds + price.latency_seconds - own_hidden);
    price.waits_by_rank.push_back(std::max(0.0, met_seconds - arrival_seconds));
    passage.waited_seconds += met_seconds;
    passage.hidden_seconds += own_hidden / static_cast<double>(members);
    ahead_[step.rank_at(place)] = end;
  }
  return passage;
}

Cost Clocks::total() const {
  Chain latest = common_;
  for (const auto& [rank, chain] : ahead_) {
    if (chain.seconds() >= latest.seconds()) latest = chain;
  }
  Cost cost;
  cost.supersteps = latest.supersteps;
  cost.w = latest.w;
  cost.h = latest.h;
  cost.gpu_seconds = latest.gpu_seconds;
  cost.hidden_seconds = latest.hidden_seconds;
  for (const Cost& row : rows_) cost.overlap_gain_seconds += row.overlap_gain_seconds;
  add_seconds(cost, latest.compute_seconds, latest.communication_seconds, latest.latency_seconds);
  return cost;
}

}  // namespace bsp::detail
