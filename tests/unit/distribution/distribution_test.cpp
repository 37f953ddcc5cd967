#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/distribution/distribution.hpp>

namespace {

using bsp::Distribution;
using testing::ElementsAre;

std::vector<int> owners(const Distribution& distribution) {
  std::vector<int> ranks(distribution.size());
  for (std::size_t i = 0; i < ranks.size(); ++i) ranks[i] = distribution.owner(i);
  return ranks;
}

/// Each rank numbers its indices from 0 in rising order, and `global` undoes that.
void expect_consistent(const Distribution& distribution) {
  std::vector<std::size_t> seen(distribution.ranks());
  for (std::size_t index = 0; index < distribution.size(); ++index) {
    const int owner = distribution.owner(index);
    ASSERT_EQ(distribution.local(index), seen.at(owner));
    ASSERT_EQ(distribution.global(owner, seen[owner]++), index);
  }
  for (int rank = 0; rank < distribution.ranks(); ++rank)
    ASSERT_EQ(distribution.local_size(rank), seen[rank]);
}

TEST(Distribution, PlacesIndicesAsDocumented) {
  EXPECT_THAT(owners(Distribution::block(7, 3)), ElementsAre(0, 0, 0, 1, 1, 2, 2));
  EXPECT_THAT(owners(Distribution::block(2, 5)), ElementsAre(0, 1));
  EXPECT_THAT(owners(Distribution::cyclic(5, 3)), ElementsAre(0, 1, 2, 0, 1));
  EXPECT_THAT(owners(Distribution::block_cyclic(7, 2, 2)), ElementsAre(0, 0, 1, 1, 0, 0, 1));
  EXPECT_THAT(owners(Distribution::weighted(6, {0.1, 0, 0.2, 0})), ElementsAre(0, 0, 2, 2, 2, 2));
  EXPECT_THAT(owners(Distribution::with_sizes({1, 0, 2})), ElementsAre(0, 2, 2));

  const auto grid = Distribution::product({Distribution::block(3, 2), Distribution::cyclic(3, 2)});
  EXPECT_THAT(owners(grid), ElementsAre(0, 1, 0, 0, 1, 0, 2, 3, 2));
  EXPECT_EQ(grid.index_at({2, 1}), 7);
  EXPECT_THAT(grid.coordinates(2), ElementsAre(1, 0));
  EXPECT_EQ(grid.axis(1).owner(2), 0);
}

TEST(Distribution, IsConsistentForEveryNAndP) {
  for (std::size_t n = 0; n <= 40; ++n) {
    for (int p = 1; p <= 12; ++p) {
      std::vector<double> weights(p);
      for (int rank = 0; rank < p; ++rank) weights[rank] = (rank + 1) % 4 / 3.0;
      for (const auto& kind :
           {Distribution::block(n, p), Distribution::cyclic(n, p),
            Distribution::block_cyclic(n, p, 3), Distribution::block_cyclic(n, p, SIZE_MAX),
            Distribution::weighted(n, weights)}) {
        expect_consistent(kind);
        expect_consistent(
            Distribution::product({Distribution::cyclic(3, 2), kind, Distribution::block(2, 3)}));
      }
    }
  }
}

TEST(Distribution, HoldsPast32Bits) {
  constexpr std::size_t n = (std::size_t{1} << 62) + 5;
  for (const auto& kind : {Distribution::block(n, 1000), Distribution::block_cyclic(n, 1000, 77),
                           Distribution::weighted(n, {1, 2, 3})}) {
    const auto [rank, local] = kind.locate(n - 1);
    EXPECT_EQ(local, kind.local_size(rank) - 1);
    EXPECT_EQ(kind.global(rank, local), n - 1);
  }
}

TEST(Distribution, RefusesWhatIsOutOfRange) {
  const auto blocks = Distribution::block(3, 5);
  EXPECT_THROW((void)blocks.owner(3), bsp::UsageError);
  EXPECT_THROW((void)blocks.global(4, 0), bsp::UsageError);
  EXPECT_THROW((void)blocks.local_size(5), bsp::UsageError);
  EXPECT_THROW((void)Distribution::block(3, 0), bsp::UsageError);
  EXPECT_THROW((void)Distribution::cyclic(3, 2).first(0), bsp::UsageError);
  EXPECT_THROW((void)Distribution::block_cyclic(3, 1, 0), bsp::UsageError);
  EXPECT_THROW((void)Distribution::weighted(3, {2, -1}), bsp::UsageError);
  EXPECT_THROW((void)Distribution::weighted(3, {}), bsp::UsageError);
}

TEST(Distribution, GridsAreAsSquareAsCanBe) {
  EXPECT_THAT(bsp::balanced_grid(1), ElementsAre(1, 1));
  EXPECT_THAT(bsp::balanced_grid(7), ElementsAre(7, 1));
  EXPECT_THAT(bsp::balanced_grid(72), ElementsAre(9, 8));
  EXPECT_THAT(bsp::balanced_grid(1000, 3), ElementsAre(10, 10, 10));
}

}  // namespace
