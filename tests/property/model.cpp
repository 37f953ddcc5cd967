#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "property/program.hpp"

namespace property {
namespace {

/// Of one superstep, in words.
class Traffic {
 public:
  explicit Traffic(std::size_t p) : sent_(p), received_(p) {}

  void add(int from, int to, std::size_t count) {
    if (from == to) return;
    sent_[from] += count;
    received_[to] += count;
  }
  [[nodiscard]] Word h() const {
    return std::max(std::ranges::max(sent_), std::ranges::max(received_));
  }

 private:
  Words sent_;
  Words received_;
};

struct Rank {
  std::array<Words, array_count> arrays;
  Words queue;
  Words seen;
};

void append(Words& to, const Words& words) {
  to.insert(to.end(), words.begin(), words.end());
}

void deliver(std::vector<Resolved> requests, std::vector<Rank>& ranks, Traffic& traffic) {
  for (Resolved& request : requests) {
    if (request.action == Action::resize)
      ranks[request.source].arrays[request.array].resize(request.place);
    if (!is_get(request.action)) continue;
    for (std::size_t i = 0; i < request.indices.size(); ++i)
      request.values[i] = ranks[request.target].arrays[request.array].at(request.indices[i]);
    traffic.add(request.target, request.source, request.values.size());
  }
  for (const Resolved& request : requests) {
    Rank& own = ranks[request.source];
    if (request.action == Action::get_into_array) {
      std::ranges::copy(request.values, own.arrays[request.array].data() + request.place);
    } else if (is_get(request.action)) {
      append(own.seen, request.values);
    }
  }
  std::ranges::stable_sort(requests, {}, &Resolved::source);
  for (const Resolved& request : requests) {
    if (is_get(request.action)) continue;
    Rank& target = ranks[request.target];
    traffic.add(request.source, request.target, request.values.size());
    if (request.action == Action::send) {
      append(target.queue, request.values);
      continue;
    }
    for (std::size_t i = 0; i < request.indices.size(); ++i) {
      Word& element = target.arrays[request.array].at(request.indices[i]);
      element = request.values[i] + (request.action == Action::accumulate ? element : 0);
    }
  }
}

/// What `to` gets of the input of `from`.
Words part_of(const Superstep& step, int from, int to, int p, unsigned scale) {
  Words input = input_of(step, from, scale);
  if (step.ending == Ending::sync || step.has_halo() ||
      (step.ending == Ending::scan && from > to) ||
      (step.ending == Ending::broadcast && from != static_cast<int>(step.root % p)))
    return {};
  if (step.ending != Ending::all_to_all) return input;
  const std::vector<std::size_t> counts = counts_of(input.size(), p);
  const Word* first = input.data();
  for (int rank = 0; rank < to; ++rank) first += counts[rank];
  return {first, first + counts[to]};
}

/// The h of each superstep that the ending takes. `traffic` is that of the requests before it.
Words h_of(const Superstep& step, Traffic traffic, int p, unsigned scale) {
  const std::size_t n = input_of(step, 0, scale).size();
  const bool takes_two = step.ending > Ending::sync && step.ending < Ending::all_gather && p > 2 &&
                         sizeof(Word) * n >= 8192 &&
                         (!step.is_started() || sizeof(Word) * n / p >= 256);
  const auto block = [&](int rank) { return (n + p - 1 - rank) / p; };
  Traffic second(p);
  for (int from = 0; from < p; ++from) {
    const bool has_input = !part_of(step, from, from, p, scale).empty();
    for (int to = 0; to < p; ++to) {
      if (!takes_two) traffic.add(from, to, part_of(step, from, to, p, scale).size());
      if (takes_two && has_input) traffic.add(from, to, block(to));
      if (takes_two && step.is_started()) traffic.add(from, to, block(from));
      second.add(from, to, block(from));
    }
  }
  return takes_two && !step.is_started() ? Words{traffic.h(), second.h()} : Words{traffic.h()};
}

/// Adds the traffic of a halo to `traffic`, and shows each rank its result.
void model_halo(const Phase& phase, const Superstep& step, std::vector<Rank>& ranks, unsigned scale,
                Traffic& traffic) {
  const auto p = static_cast<int>(ranks.size());
  const std::size_t each = first_size * scale;
  Words all;
  for (int rank = 0; rank < p; ++rank) append(all, words_from(step.root + (1000 * rank), each));
  for (int rank = 0; rank < p; ++rank) {
    const std::vector<std::size_t> needed = ghosts_of(phase, rank, p, scale);
    const Words ghosts = words_from(step.root + (1000 * rank) + 500, needed.size());
    std::map<std::size_t, Word> distinct;
    for (std::size_t i = 0; i < needed.size(); ++i) {
      if (step.ending == Ending::halo) ranks[rank].seen.push_back(all[needed[i]]);
      const auto [entry, is_new] = distinct.emplace(needed[i], ghosts[i]);
      if (!is_new) entry->second = compose(entry->second, ghosts[i]);
    }
    for (const auto& [index, value] : distinct) {
      const auto owner = static_cast<int>(index / each);
      step.ending == Ending::halo ? traffic.add(owner, rank, 1) : traffic.add(rank, owner, 1);
      if (step.ending == Ending::reverse_halo) all[index] = compose(all[index], value);
    }
  }
  for (std::size_t i = 0; step.ending == Ending::reverse_halo && i < all.size(); ++i)
    ranks[i / each].seen.push_back(all[i]);
}

/// The h of the superstep that makes the phase's neighbourhood or its Halo, if there is one.
Words h_of_planning(const Phase& phase, int p, unsigned scale) {
  if (phase.graph == 0 && !phase.has_halo()) return {};
  Traffic traffic(p);
  for (int rank = 0; rank < p; ++rank) {
    if (phase.graph != 0) {
      const std::vector<int> named = named_by(phase, rank, p);
      for (const int other : std::set(named.begin(), named.end())) traffic.add(rank, other, 1);
    } else {
      const std::vector<std::size_t> needed = ghosts_of(phase, rank, p, scale);
      for (const std::size_t index : std::set(needed.begin(), needed.end()))
        traffic.add(rank, static_cast<int>(index / (first_size * scale)), 1);
    }
  }
  return {traffic.h()};
}

void model_sync(const Superstep& step, std::vector<Rank>& ranks, unsigned scale) {
  const auto p = static_cast<int>(ranks.size());
  const bool combines = step.ending == Ending::all_reduce || step.ending == Ending::scan;
  for (int to = 0; to < p; ++to) {
    Words result;
    for (int from = 0; from < p; ++from) {
      const Words part = part_of(step, from, to, p, scale);
      if (!combines || from == 0) append(result, part);
      for (std::size_t i = 0; combines && from > 0 && i < part.size(); ++i)
        result[i] = compose(result[i], part[i]);
    }
    Rank& own = ranks[to];
    append(own.seen, result);
    for (const Words& array : own.arrays) append(own.seen, array);
    own.seen.push_back(own.queue.size());
    if (step.receives) append(own.seen, std::exchange(own.queue, {}));
  }
}

void simulate(const Phase& phase, const std::vector<int>& members, unsigned scale,
              Outcome& outcome) {
  const auto p = static_cast<int>(members.size());
  std::vector ranks(p, Rank{{Words(first_size * scale), Words(first_size * scale)}, {}, {}});
  const auto requests = resolve(phase, p, scale);
  for (const int member : members) append(outcome.h[member], h_of_planning(phase, p, scale));
  for (std::size_t step = 0; step < requests.size(); ++step) {
    const Superstep own = phase.step(step);
    Traffic traffic(p);
    deliver(requests[step], ranks, traffic);
    Traffic started_halo(p);
    if (own.has_halo()) model_halo(phase, own, ranks, scale, own.overlaps ? started_halo : traffic);
    model_sync(own, ranks, scale);
    Words h = h_of(own, traffic, p, scale);
    if (own.has_halo() && own.overlaps) h.insert(h.begin() + (own.root % 2), started_halo.h());
    for (const int member : members) append(outcome.h[member], h);
  }
  for (int rank = 0; rank < p; ++rank) append(outcome.transcripts[members[rank]], ranks[rank].seen);
}

}  // namespace

Outcome simulate(const Program& program, int p) {
  Outcome outcome{std::vector<Words>(p), std::vector<Words>(p)};
  for (const Phase& phase : program.phases) {
    std::array<std::vector<int>, 2> groups;
    for (int rank = 0; rank < p; ++rank) {
      groups[phase.is_split ? (phase.colours >> rank) & 1 : 0].push_back(rank);
      if (phase.is_split) outcome.h[rank].push_back(p - 1);
    }
    for (std::vector<int>& members : groups) {
      if (phase.is_split && phase.is_reversed) std::ranges::reverse(members);
      if (!members.empty()) simulate(phase, members, program.scale, outcome);
    }
  }
  for (Words& h : outcome.h) h.push_back(0);
  return outcome;
}

}  // namespace property
