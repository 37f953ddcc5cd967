#include <set>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::column;
using ::testing::ElementsAre;
using OverlapLedger = test::Parallel;

bsp::Overlap overlap_of(const bsp::Superstep& step) {
  EXPECT_TRUE(step.overlap) << step.label;
  return step.overlap.value_or(bsp::Overlap{});
}

TEST_ON_RANKS(OverlapLedger, ASplitSyncIsOneSuperstepWithTheWorkOnBothSidesOfItsStart) {
  const bsp::Ledger ledger = recorded([](World& world) {
    bsp::Array<double> cells(world, 3);
    cells.put(world.next_rank(), 0, std::array{1.0, 2.0});
    world.work(30);
    bsp::Pending<void> step = world.start_sync("edge");
    cells.put(world.next_rank(), 2, 3.0);
    world.work(70);
    step.test();
    step.wait();
    world.sync("rest");
  });
  ASSERT_THAT(column(ledger, &bsp::Superstep::label), ElementsAre("edge", "rest", "end"));
  const double sends = size() > 1 ? 1 : 0;
  EXPECT_THAT(column(ledger, &bsp::Superstep::h), ElementsAre(2 * sends, sends, 0));
  EXPECT_THAT(column(ledger, &bsp::Superstep::w), ElementsAre(100, 0, 0));
  EXPECT_EQ(overlap_of(ledger.supersteps[0]).w, 70);
  EXPECT_TRUE(overlap_of(ledger.supersteps[0]).is_tested);
  EXPECT_FALSE(ledger.supersteps[1].overlap);
}

TEST_ON_RANKS(OverlapLedger, ListsAStartedHaloWithItsNeighboursInOrderOfTheWaits) {
  const bsp::Ledger ledger = recorded([](World& world) {
    bsp::Halo halo(world, bsp::Distribution::block(world.size(), world.size()),
                   std::array{world.next_rank()}, "plan");
    const std::array owned{1.0};
    std::array ghosts{0.0};
    bsp::Pending<int> sum = bsp::start_all_reduce(world, 1, std::plus<>(), "sum");
    bsp::Pending<void> ready = halo.start(owned, ghosts, "shift");
    world.work(world.rank() + 1);
    ready.wait();
    std::ignore = sum.wait();
  });
  ASSERT_THAT(column(ledger, &bsp::Superstep::label), ElementsAre("plan", "shift", "sum", "end"));
  EXPECT_THAT(column(ledger, &bsp::Superstep::is_among_neighbours),
              ElementsAre(false, true, false, false));
  const bsp::Overlap halo = overlap_of(ledger.supersteps[1]);
  EXPECT_EQ(halo.w_by_rank, ledger.supersteps[1].w_by_rank);
  EXPECT_EQ(halo.w, size());
  EXPECT_FALSE(halo.is_tested);
  for (const bsp::RankTotals& totals : ledger.totals) {
    std::set<int> expected{(totals.rank + 1) % size(), (totals.rank + size() - 1) % size()};
    if (totals.label != "shift" || size() == 1) expected.clear();
    EXPECT_EQ(totals.neighbours, test::to_vector(expected)) << totals.label;
  }
}

TEST_ON_RANKS(OverlapLedger, LosesNothingOfManyStepsThatOnlySomeRanksTake) {
  constexpr int steps = 2500;
  const bsp::Ledger ledger = recorded([](World& world) {
    World pair = world.neighbourhood({world.rank() == 0 ? world.size() - 1 : world.rank()});
    if (world.rank() != 0 && world.rank() != world.size() - 1) return;
    for (int step = 0; step < steps; ++step) pair.sync("pair");
  });
  EXPECT_EQ(std::ranges::count(ledger.supersteps, "pair", &bsp::Superstep::label), steps);
  EXPECT_EQ(ledger.supersteps[1].group.size(), size() > 2 ? 2 : 0);
  EXPECT_EQ(ledger.supersteps.back().label, "end");
}

}  // namespace
