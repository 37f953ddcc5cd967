#include "sort/steps.hpp"

#include <algorithm>
#include <numeric>

namespace apps::sort {

std::vector<Sample> take_samples(std::span<const Key> sorted, int rank, int p) {
  constexpr std::size_t most = 256;
  const std::size_t count = std::min(most, sorted.size());
  std::vector<Sample> samples(count);
  for (std::size_t i = 0; i < count; ++i) {
    const double spacing = static_cast<double>(sorted.size()) / static_cast<double>(count);
    // Each rank samples at a different offset. Otherwise similarly distributed keys would give p
    // copies of the same quantiles.
    const auto place =
        static_cast<std::size_t>((static_cast<double>(i) + ((rank + 0.5) / p)) * spacing);
    samples[i] = {sorted[place], rank, place, spacing};
  }
  return samples;
}

std::vector<Sample> choose_splitters(std::span<Sample> samples, int p) {
  std::ranges::sort(samples);
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;

  std::vector<Sample> splitters(p - 1, Sample{.key = ~Key{0}, .rank = p});
  int chosen = 0;
  double before = 0;
  for (const Sample& sample : samples) {
    while (chosen < p - 1 && before + (sample.weight / 2) >= total * (chosen + 1) / p)
      splitters[chosen++] = sample;
    before += sample.weight;
  }
  return splitters;
}

std::vector<std::size_t> count_parts(std::span<const Key> sorted, int rank,
                                     std::span<const Sample> splitters) {
  std::vector<std::size_t> counts;
  counts.reserve(splitters.size() + 1);
  for (const Sample& splitter : splitters) {
    const auto [first, last] = std::ranges::equal_range(sorted, splitter.key);
    const std::size_t end = (rank < splitter.rank ? last : first) - sorted.begin();
    counts.push_back(rank == splitter.rank ? splitter.place : end);
  }
  counts.push_back(sorted.size());
  std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
  return counts;
}

void merge_runs(std::span<Key> runs, std::vector<std::size_t> lengths, std::vector<Key>& merged) {
  merged.resize(runs.size());
  std::span<Key> from = runs;
  std::span<Key> to = merged;
  for (; lengths.size() > 1; std::swap(from, to)) {
    if (lengths.size() % 2 == 1) lengths.push_back(0);
    std::size_t first = 0;
    for (std::size_t pair = 0; 2 * pair < lengths.size(); ++pair) {
      const auto left = from.subspan(first, lengths[2 * pair]);
      const auto right = from.subspan(first + left.size(), lengths[(2 * pair) + 1]);
      std::ranges::merge(left, right, to.data() + first);
      first += lengths[pair] = left.size() + right.size();
    }
    lengths.resize(lengths.size() / 2);
  }
  if (from.data() != merged.data()) std::ranges::copy(from, merged.begin());
}

}  // namespace apps::sort
