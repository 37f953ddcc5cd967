#include "property/program.hpp"

#include <algorithm>

namespace property {
namespace {

std::vector<std::size_t> indices_of(const Request& request, std::size_t size, std::size_t count) {
  if (size == 0) return {};
  const std::size_t first = request.index * (1 + (size / 16)) % size;
  const std::size_t stride = request.action == Action::put_strided ? 3 : 1;
  std::vector<std::size_t> indices;
  for (std::size_t at = first; at < size && indices.size() < count; at += stride)
    indices.push_back(at);
  if (request.action == Action::put_indexed || request.action == Action::get_indexed) {
    std::ranges::transform(words_from(request.seed, indices.size()), indices.begin(),
                           [&](Word word) { return (word >> 40) % size; });
  }
  return indices;
}

bool are_neighbours(const Phase& phase, int first, int second, int p) {
  return std::ranges::count(named_by(phase, first, p), second) +
             std::ranges::count(named_by(phase, second, p), first) >
         0;
}

}  // namespace

Words words_from(Word seed, std::size_t count) {
  Words words(count);
  for (Word& word : words) {
    seed = (seed * 6364136223846793005U) + 1442695040888963407U;
    // Odd factors keep `compose` from running into zero.
    word = seed | (Word{1} << 32);
  }
  return words;
}

std::vector<int> named_by(const Phase& phase, int rank, int p) {
  std::vector<int> ranks;
  for (const Word word : words_from((100 * phase.graph) + rank, (phase.graph + rank) % 3))
    ranks.push_back(static_cast<int>((word >> 40) % p));
  return ranks;
}

std::vector<std::size_t> ghosts_of(const Phase& phase, int rank, int p, unsigned scale) {
  const unsigned seed = phase.colours + rank;
  std::vector<std::size_t> indices = words_from(seed, std::size_t{scale} * (seed % 7));
  for (std::size_t& index : indices) index = (index >> 35) % (first_size * scale * p);
  if (seed % 2 == 0) return indices;
  std::ranges::sort(indices);
  indices.erase(std::ranges::unique(indices).begin(), indices.end());
  return indices;
}

std::vector<std::vector<Resolved>> resolve(const Phase& phase, int p, unsigned scale) {
  std::vector sizes(p, std::vector(array_count, first_size * scale));
  std::vector<std::vector<Resolved>> all;
  for (const Superstep& step : phase.supersteps) {
    std::vector<Request> requests = step.requests;
    std::ranges::stable_partition(requests,
                                  [](auto& request) { return request.action == Action::resize; });
    // The promises leave open in which order the results of gets are written.
    std::vector<bool> has_landing(p);
    std::vector<Resolved>& resolved = all.emplace_back();
    for (const Request& request : requests) {
      Resolved& own = resolved.emplace_back(Resolved{request.action,
                                                     static_cast<int>(request.source % p),
                                                     static_cast<int>(request.target % p),
                                                     static_cast<int>(request.array % array_count),
                                                     {},
                                                     {},
                                                     0});
      while (phase.graph != 0 && own.target != own.source &&
             !are_neighbours(phase, own.source, own.target, p))
        own.target = (own.target + 1) % p;
      std::size_t count = std::size_t{request.count} * scale;
      std::size_t& own_size = sizes[own.source][own.array];
      if (own.action == Action::resize) {
        own.place = own_size = count;
        continue;
      }
      if (own.action == Action::put_word || own.action == Action::get_word) count = 1;
      if (own.action == Action::get_into_array) {
        if (has_landing[own.source]) own.action = Action::get;
        has_landing[own.source] = true;
        count = std::min(count, own_size);
        own.place = own_size - count;
      }
      own.indices = indices_of(request, sizes[own.target][own.array], count);
      own.values =
          words_from(request.seed, own.action == Action::send ? count : own.indices.size());
    }
  }
  return all;
}

Words input_of(const Superstep& step, int rank, unsigned scale) {
  const bool may_differ = step.ending == Ending::all_gather || step.ending == Ending::all_to_all;
  return words_from(step.root + (1000 * rank),
                    std::size_t{scale} * (may_differ ? step.count * (rank + 1) % 17 : step.count));
}

std::vector<std::size_t> counts_of(std::size_t size, int p) {
  std::vector<std::size_t> counts(p);
  for (std::size_t& count : counts) size -= count = &count == &counts.back() ? size : size / 2;
  return counts;
}

}  // namespace property
