#include <numeric>

#include <fmt/format.h>

#include <bsp/distribution/distributed_array.hpp>

#include "runtime/superstep/team.hpp"

namespace bsp::detail {

std::size_t local_size_in(World& world, const Distribution& distribution) {
  if (distribution.ranks() != world.size()) {
    team_of(world).throw_usage(fmt::format("a distribution over {} ranks is used in a World of {}",
                                           distribution.ranks(), world.size()));
  }
  return distribution.local_size(world.rank());
}

void require_agreement(World& world, const Distribution& distribution) {
  team_of(world).require_agreement(distribution.signature(),
                                   fmt::format("a distribution of {} indices, with the hash {:x}",
                                               distribution.size(), distribution.signature()));
}

PartsStorage redistribute(World& world, Bytes values, const ElementType& type,
                          const Distribution& from, const Distribution& to, const Site& site) {
  if (from.size() != to.size()) {
    team_of(world).throw_usage(
        fmt::format("redistribute from {} indices to {}", from.size(), to.size()), &site);
  }
  // Both sides walk through their indices in rising order, so they agree on the order of a part.
  const std::size_t width = type.size_bytes;
  std::vector<int> targets(from.local_size(world.rank()));
  std::vector<std::size_t> counts(world.size());
  for (std::size_t i = 0; i < targets.size(); ++i)
    ++counts[targets[i] = to.owner(from.global(world.rank(), i))];

  std::vector<std::size_t> next(world.size());
  std::exclusive_scan(counts.begin(), counts.end(), next.begin(), std::size_t{0});
  Buffer packed(MemoryBlock::Use::temporary);
  packed.resize(values.size());
  for (std::size_t i = 0; i < targets.size(); ++i) {
    copy_short_bytes(packed.data() + (next[targets[i]]++ * width),
                     values.subspan(i * width, width));
  }
  const IndexList count_list(counts);
  const PartsStorage arrived =
      exchange_any(world, {Pattern::all_to_all, packed.bytes(), type, 0, site}, &count_list);
  packed = {};

  PartEnds whole(1);
  whole.add(0, arrived.all().size());
  PartsStorage result(std::move(whole), type);
  std::ranges::fill(next, 0);
  for (std::size_t i = 0, count = to.local_size(world.rank()); i < count; ++i) {
    const int source = from.owner(to.global(world.rank(), i));
    copy_short_bytes(&result.all()[i * width],
                     arrived.from(source).subspan(next[source]++ * width, width));
  }
  return result;
}

}  // namespace bsp::detail
