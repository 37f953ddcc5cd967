#pragma once

#include <numeric>
#include <set>

#include <bsp/bsp.hpp>

#include "bench/harness/mpi_halo.hpp"
#include "bench/harness/timing.hpp"

namespace apps::bench {

/// A vector whose elements are their own global indices, with a halo on it in bsp and in MPI. Both
/// use the same memory.
struct HaloRace {
  /// Collective. Each rank owns `count` elements; see MpiHalo for `indices`.
  HaloRace(bsp::World& world, std::size_t count, std::vector<std::int64_t> indices)
      : blocks(bsp::Distribution::block(count * world.size(), world.size())),
        needed(std::move(indices)),
        owned(count),
        ghosts(needed.size()),
        ours(world, blocks, needed),
        theirs(blocks, needed, ghosts) {
    std::iota(owned.begin(), owned.end(), count * world.rank());
  }

  /// Collective: checks and times `in_bsp()` beside the fastest `in_mpi(way)`.
  template <class InBsp, class InMpi>
  [[nodiscard]] Comparison run(const Plan& plan, InBsp in_bsp, InMpi in_mpi) {
    std::vector<Repeat> sides{repeating(in_bsp)};
    for (const MpiHalo::Way way : MpiHalo::ways())
      sides.push_back(repeating([way, in_mpi]() mutable { in_mpi(way); }));
    for (const Repeat& side : sides) {
      std::ranges::fill(ghosts, -1);
      side(2);
      require_correct(std::ranges::equal(ghosts, needed), "a halo");
    }
    Contenders contenders(sides[0], sides[1]);
    contenders.other_baselines.assign(sides.begin() + 2, sides.end());
    const Comparison comparison = compare(plan, contenders);
    theirs.close();
    return comparison;
  }

  template <class InBsp>
  [[nodiscard]] Comparison run(const Plan& plan, InBsp in_bsp) {
    return run(plan, in_bsp, [this](MpiHalo::Way way) { theirs.exchange(way, owned); });
  }

  bsp::Distribution blocks;
  std::vector<std::int64_t> needed;
  std::vector<double> owned;
  std::vector<double> ghosts;
  bsp::Halo ours;
  MpiHalo theirs;
};

/// The indices `places` of the elements of each neighbour on a ring, where each rank owns `count`.
[[nodiscard]] inline std::vector<std::int64_t> of_ring_neighbours(
    const bsp::World& world, std::size_t count, std::span<const std::int64_t> places) {
  std::vector<std::int64_t> indices;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank == world.rank() || (rank != world.next_rank() && rank != world.prev_rank())) continue;
    for (const std::int64_t place : places)
      indices.push_back((rank * static_cast<std::int64_t>(count)) + place);
  }
  return indices;
}

/// For puts that have the same effect: each neighbour, and where among its ghosts this rank's
/// `count` elements go. A rank keeps those of its lower neighbour first.
[[nodiscard]] inline std::vector<std::pair<int, std::size_t>> ring_targets(const bsp::World& world,
                                                                           std::size_t count) {
  std::vector<std::pair<int, std::size_t>> targets;
  for (const int target : std::set{world.next_rank(), world.prev_rank()}) {
    const int other = ((2 * target) - world.rank() + world.size()) % world.size();
    if (target != world.rank()) targets.emplace_back(target, other < world.rank() ? count : 0);
  }
  return targets;
}

[[nodiscard]] inline std::vector<std::int64_t> first_indices(std::size_t count) {
  std::vector<std::int64_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  return places;
}

}  // namespace apps::bench
