#include <numeric>

#include "support/parallel.hpp"

namespace {

using bsp::Distribution;
using bsp::World;
using test::column;
using testing::ElementsAre;
using DistributedArray = test::Parallel;
using Halo = test::Parallel;

/// Of rows * columns indices.
std::vector<Distribution> one_of_each_kind(std::size_t rows, std::size_t columns, int p) {
  const std::size_t n = rows * columns;
  std::vector<double> weights(p);
  for (int rank = 0; rank < p; ++rank) weights[rank] = (rank + 1) % 3;
  const std::vector<int> grid = bsp::balanced_grid(p);
  return {Distribution::block(n, p), Distribution::cyclic(n, p),
          Distribution::block_cyclic(n, p, 4), Distribution::weighted(n, weights),
          Distribution::product({Distribution::block(rows, grid[1]),
                                 Distribution::block_cyclic(columns, grid[0], 2)})};
}

TEST_ON_RANKS(DistributedArray, IsAddressedByGlobalIndex) {
  on_all_ranks([](World& world) {
    for (const Distribution& distribution : one_of_each_kind(5, 7, world.size())) {
      bsp::DistributedArray<std::size_t> array(world, distribution);
      for (std::size_t i = 0; i < array.size(); ++i) {
        if (world.rank() == 0) array.put(i, 100 * i);
        array.accumulate(i, 1);
      }
      world.sync();
      const auto last = array.get(34);
      world.sync();
      EXPECT_EQ(last.value(), 3400 + world.size());
      for (std::size_t i = 0; i < array.local().size(); ++i)
        EXPECT_EQ(array.local()[i], (100 * array.global(i)) + world.size());
      EXPECT_THROW(array.put(35, 0), bsp::UsageError);
    }
  });
}

void expect_redistribution(World& world, const Distribution& from, const Distribution& to) {
  bsp::DistributedArray<std::size_t> array(world, from);
  for (std::size_t i = world.rank(); i < array.size(); i += world.size()) array.put(i, i + 1);
  array.redistribute(to);
  std::vector<std::size_t> expected(to.local_size(world.rank()));
  for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = to.global(world.rank(), i) + 1;
  EXPECT_EQ(test::to_vector(array.local()), expected);
}

TEST_ON_RANKS(DistributedArray, MovesBetweenAnyTwoDistributionsAfterPendingPuts) {
  on_all_ranks([](World& world) {
    for (const int rows : {0, 1, 31}) {
      const auto kinds = one_of_each_kind(rows, 3, world.size());
      for (const Distribution& from : kinds) {
        for (const Distribution& to : kinds) expect_redistribution(world, from, to);
      }
    }
  });
}

TEST_ON_RANKS(DistributedArray, RedistributionSendsValuesOnly) {
  const int p = size();
  const auto ledger = recorded([&](World& world) {
    bsp::DistributedArray<double> array(world, Distribution::block(10 * p * p, p));
    array.redistribute(Distribution::cyclic(array.size(), p));
  });
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(0, 10 * (p - 1), 0));
}

TEST_ON_RANKS(DistributedArray, RanksThatDisagreeOnTheDistributionAreTold) {
  if (size() == 1) GTEST_SKIP() << "needs two ranks";
  EXPECT_THAT(failure_of([](World& world) {
                const bsp::DistributedArray<int> array(
                    world, Distribution::block(world.rank() == 0 ? 10 : 11, world.size()));
                world.sync();
              }),
              testing::ContainsRegex("distribution of 11 indices.*distribution of 10 indices"));
}

/// In no order, with repeats, and with the rank's own.
std::vector<std::size_t> needs_of(int rank, std::size_t n) {
  std::vector<std::size_t> needed(rank % 3 == 2 ? 0 : n);
  for (std::size_t i = 0; i < needed.size(); ++i) needed[i] = ((i * i) + rank) % n;
  return needed;
}

void expect_both_directions(World& world, const Distribution& distribution) {
  const auto needed = needs_of(world.rank(), distribution.size());
  bsp::Halo halo(world, distribution, needed);
  std::vector<std::size_t> owned(distribution.local_size(world.rank()));
  for (std::size_t i = 0; i < owned.size(); ++i) owned[i] = distribution.global(world.rank(), i);
  std::vector<std::size_t> ghosts(halo.ghost_count());
  halo.exchange(owned, ghosts);
  EXPECT_TRUE(ghosts == needed);

  std::vector<short> sums(owned.size(), 1);
  std::vector<short> expected = sums;
  for (int rank = 0; rank < world.size(); ++rank) {
    for (const std::size_t index : needs_of(rank, distribution.size())) {
      if (distribution.owner(index) == world.rank()) ++expected[distribution.local(index)];
    }
  }
  halo.reverse(std::vector<short>(needed.size(), 1), sums);
  EXPECT_TRUE(sums == expected);
}

TEST_ON_RANKS(Halo, FetchesAndAddsBackAnyIndices) {
  on_all_ranks([](World& world) {
    for (const int rows : {1, 20}) {
      for (const Distribution& distribution : one_of_each_kind(rows, 3, world.size()))
        expect_both_directions(world, distribution);
    }
    expect_both_directions(world, Distribution::block(100'003, world.size()));
  });
}

TEST_ON_RANKS(Halo, TakesOneSuperstepAndSendsEachValueOnce) {
  const auto ledger = recorded([](World& world) {
    const auto blocks = Distribution::block(10 * world.size(), world.size());
    const std::size_t first = blocks.first(world.next_rank());
    bsp::Halo halo(world, blocks, std::vector{first + 1, first, first + 1, first + 2, first + 3});
    std::vector<float> owned(10);
    std::vector<float> ghosts(5);
    halo.exchange(owned, ghosts);
    halo.reverse(ghosts, owned);
    EXPECT_THROW(halo.exchange(ghosts, owned), bsp::UsageError);
  });
  const int any = std::min(size() - 1, 1);
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(4 * any, 2 * any, 2 * any, 0));
}

}  // namespace
