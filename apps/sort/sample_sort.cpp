#include "sort/sample_sort.hpp"

#include <algorithm>
#include <cmath>

#include <bsp/bsp.hpp>

namespace apps::sort {
namespace {

/// Declares the work of merging `keys` keys from `runs` sorted runs. A comparison counts as a flop.
void declare_merging(bsp::World& world, std::size_t keys, std::size_t runs) {
  const double comparisons = static_cast<double>(keys) * std::log2(std::max<std::size_t>(runs, 1));
  world.work(std::ceil(comparisons), std::ceil(2 * sizeof(Key) * comparisons));
}

}  // namespace

std::vector<Sample> find_splitters(bsp::World& world, std::span<const Key> sorted) {
  auto samples = bsp::gather(world, take_samples(sorted, world.rank(), world.size()), 0, "samples");
  std::vector<Sample> splitters = choose_splitters(samples.values(), world.size());
  declare_merging(world, samples.values().size(), samples.values().size());
  bsp::broadcast(world, splitters, 0, "splitters");
  return splitters;
}

void sample_sort(bsp::World& world, std::vector<Key>& keys) {
  std::ranges::sort(keys);
  declare_merging(world, keys.size(), keys.size());
  const auto counts = count_parts(keys, world.rank(), find_splitters(world, keys));
  bsp::Parts<Key> runs = bsp::all_to_all(world, keys, counts, "keys");

  std::vector<std::size_t> lengths(world.size());
  for (int rank = 0; rank < world.size(); ++rank) lengths[rank] = runs.from(rank).size();
  merge_runs(runs.values(), std::move(lengths), keys);
  declare_merging(world, keys.size(), world.size());
}

}  // namespace apps::sort
