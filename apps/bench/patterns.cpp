#include <cmath>
#include <numeric>
#include <random>
#include <set>

#include <bsp/bsp.hpp>

#include "bench/cases.hpp"
#include "bench/harness/race.hpp"

// Supersteps in which a rank puts a block to each of several others, at an offset given by its
// rank.
//
// On fast links a dense pattern loses to MPI_Alltoall, which on 16 nodes takes less than the
// barrier that a superstep must include. On more, the barrier's rounds share the links with the
// payload; holding that back until after them is slower still.

namespace apps::bench {
namespace {

using Targets = std::set<int> (*)(int rank, int p);

/// The four neighbours of `rank` on a torus that is as square as p allows.
std::set<int> four_neighbours(int rank, int p) {
  auto columns = static_cast<int>(std::sqrt(p));
  while (p % columns != 0) --columns;
  const int row_start = rank - (rank % columns);
  return {(rank + columns) % p, (rank + p - columns) % p, row_start + ((rank + 1) % columns),
          row_start + ((rank + columns - 1) % columns)};
}

std::set<int> eight_at_random(int rank, int p) {
  std::set<int> targets;
  std::mt19937 random(rank);
  while (std::ssize(targets) < std::min(8, p - 1))
    targets.insert((rank + 1 + static_cast<int>(random() % (p - 1))) % p);
  return targets;
}

double value_for(int source, int target) {
  return 1 + source + (1e6 * target);
}

Comparison sparse(bsp::World& world, const Plan& plan, Targets targets_of) {
  constexpr std::size_t count = 1024 / sizeof(double);
  const int rank = world.rank();
  std::vector<double> values;
  const std::set<int> targets = targets_of(rank, world.size());
  for (const int target : targets) values.insert(values.end(), count, value_for(rank, target));
  const auto block = [&](std::size_t place) {
    return std::span(values).subspan(place * count, count);
  };
  std::vector<SendBuffer> parcels;
  parcels.reserve(targets.size());
  for (const int target : targets)
    parcels.push_back({target, std::as_bytes(block(parcels.size()))});

  std::vector<double> expected(count * world.size());
  for (int source = 0; source < world.size(); ++source) {
    if (targets_of(source, world.size()).contains(rank))
      std::fill_n(&expected[source * count], count, value_for(source, rank));
  }
  Race race(world, plan);
  race.expect([&](std::span<const double> found) { return std::ranges::equal(found, expected); });

  std::vector<double> memory(expected.size());
  bsp::Array<double> array(world, std::span(memory));
  race.ours(memory, [&] {
    for (std::size_t i = 0; i < parcels.size(); ++i)
      array.put(parcels[i].rank, rank * count, block(i));
    world.sync();
  });
  race.two_sided(memory, [&](auto& messenger) {
    messenger.exchange(parcels, [&](int source, std::size_t) {
      return reinterpret_cast<std::byte*>(&memory[source * count]);
    });
  });
  return race.run();
}

Comparison dense(bsp::World& world, const Plan& plan) {
  constexpr std::size_t count = 4096 / sizeof(double);
  const int rank = world.rank();
  std::vector<double> values;
  std::vector<double> expected;
  for (int other = 0; other < world.size(); ++other) {
    values.insert(values.end(), count, value_for(rank, other));
    expected.insert(expected.end(), count, value_for(other, rank));
  }
  std::vector<double> memory(values.size());
  bsp::Array<double> array(world, std::span(memory));
  Contenders sides;
  sides.ours = repeating([&] {
    for (int target = 0; target < world.size(); ++target)
      array.put(target, rank * count, std::span(values).subspan(target * count, count));
    world.sync();
  });
  sides.baseline = repeating([&] {
    check_mpi(MPI_Alltoall(values.data(), count, MPI_DOUBLE, memory.data(), count, MPI_DOUBLE,
                           MPI_COMM_WORLD));
  });
  for (const Repeat* side : {&sides.ours, &sides.baseline}) {
    std::ranges::fill(memory, 0);
    (*side)(1);
    require_correct(memory == expected, "a dense all-to-all");
  }
  return compare(plan, sides);
}

auto sparse(Targets targets_of) {
  return
      [targets_of](bsp::World& world, const Plan& plan) { return sparse(world, plan, targets_of); };
}

}  // namespace

std::vector<Case> pattern_cases() {
  return {{"four-neighbour halo, 1 KiB", {.scale = 0.85}, sparse(four_neighbours)},
          {"8 random partners, 1 KiB", {.scale = 0.85}, sparse(eight_at_random)},
          {"dense all-to-all, 4 KiB", {.scale = 1.2}, dense}};
}

}  // namespace apps::bench
