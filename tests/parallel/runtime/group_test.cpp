#include <optional>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::ContainsRegex;
using Split = test::Parallel;

std::vector<int> ranks_where(int p, const std::function<bool(int)>& is_member) {
  std::vector<int> ranks;
  for (int rank = 0; rank < p; ++rank) {
    if (is_member(rank)) ranks.push_back(rank);
  }
  return ranks;
}

TEST_ON_RANKS(Split, OrdersByKeyAndEndsTheSuperstep) {
  on_all_ranks([](World& world) {
    bsp::Var<int> cell(world);
    cell.put(world.next_rank(), 1);
    World group = world.split(-(world.rank() % 2), -world.rank());
    EXPECT_EQ(cell.value(), 1);
    auto expected = ranks_where(world.size(), [](int other) { return other % 2 == rank() % 2; });
    std::ranges::reverse(expected);
    EXPECT_EQ(bsp::all_gather(group, world.rank()), expected);
    EXPECT_EQ(expected.at(group.rank()), world.rank());
  });
}

TEST_ON_RANKS(Split, GroupsSyncOnTheirOwnAndLeaveOtherWorldsPending) {
  on_all_ranks([](World& world) {
    World group = world.split(world.rank() % 2);
    bsp::Var<int> outer(world);
    bsp::Array<int> inner(group, 1);
    outer.put(world.next_rank(), 1);
    const int steps = 3 + (40 * (world.rank() % 2));
    for (int step = 0; step < steps; ++step) {
      inner.accumulate(group.next_rank(), 0, 1);
      group.sync();
    }
    EXPECT_EQ(inner[0], steps);
    EXPECT_EQ(outer.value(), 0);
    world.sync();
    EXPECT_EQ(outer.value(), 1);
  });
}

TEST_ON_RANKS(Split, GroupsNestAndOverlap) {
  on_all_ranks([](World& world) {
    World row = world.split(world.rank() / 3);
    World column = world.split(world.rank() % 3);
    World pair = row.split(row.rank() / 2);
    const int p = world.size();
    for (int turn = 0; turn < 20; ++turn) {
      EXPECT_EQ(bsp::all_gather(row, rank()),
                ranks_where(p, [](int other) { return other / 3 == rank() / 3; }));
      EXPECT_EQ(bsp::all_gather(column, rank()),
                ranks_where(p, [](int other) { return other % 3 == rank() % 3; }));
      EXPECT_EQ(bsp::all_gather(pair, rank()), ranks_where(p, [](int other) {
                  return other / 3 == rank() / 3 && other % 3 / 2 == rank() % 3 / 2;
                }));
    }
  });
}

TEST_ON_RANKS(Split, MembersMayDropAGroupAtDifferentTimes) {
  bsp::Context context = make_environment().open();
  std::optional<World> kept;
  context.run([&](World& world) {
    kept = world.split(0);
    for (int step = 0; step < world.size() - 1; ++step) {
      if (step == world.rank()) kept.reset();
      EXPECT_EQ(bsp::all_reduce(world, 1, std::plus{}), world.size());
    }
  });
  context.close();
  if (kept) {
    EXPECT_THROW(kept->sync(), bsp::UsageError);
  }
}

TEST_ON_RANKS(Split, BlockMayHalveItsOwnWorld) {
  bsp::Context context = make_environment().open();
  for (int run = 0; run < 2; ++run) {
    context.run([](World& world) {
      EXPECT_EQ(world.size(), size());
      while (world.size() > 1) world = world.split(world.rank() % 2);
    });
  }
  context.close();
}

TEST_ON_RANKS(Split, CloseRefusesToLoseAGroupsRequests) {
  bsp::Context context = make_environment().open();
  World group = context.world().split(0);
  bsp::Queue<int> queue(group);
  queue.send(0, 1);
  EXPECT_THROW(context.close(), bsp::UsageError);
}

TEST_ON_RANKS(Split, IsRecordedAndPricedWithAClockForEachRank) {
  const auto ledger = recorded([](World& world) {
    const bool is_odd = world.rank() % 2 == 1;
    World group = world.split(is_odd ? 1 : 0, -world.rank());
    for (int step = 0; step < (is_odd ? 3 : 1); ++step) {
      world.work(100);
      (void)bsp::all_reduce(group, 1.0, std::plus{}, is_odd ? "odd" : "even");
    }
    group.work(is_odd ? 0 : 50);
  });
  const int p = size();
  const int odd_count = p / 2;
  ASSERT_EQ(ledger.supersteps.size(), p == 1 ? 3 : 6);
  for (const bsp::Superstep& step : ledger.supersteps) {
    if (step.label != "odd") continue;
    EXPECT_EQ(step.group, ranks_where(p, [](int other) { return other % 2 == 1; }));
    EXPECT_EQ(step.h, odd_count - 1);
  }
  // The split, the slower group, and the end. The even ranks' last 50 flops hide behind the odd
  // ones.
  const auto prediction = bsp::predict(ledger, {.r = 1, .g = 1, .l = 1000});
  EXPECT_EQ(prediction.predicted_seconds,
            p == 1 ? 3150 : (p - 1) + 1000 + (3 * (100 + odd_count - 1 + 1000)) + 1000);
  for (const bsp::RankTotals& totals : ledger.totals) {
    if (totals.label != "odd") continue;
    for (const bsp::Traffic& row : totals.traffic) EXPECT_EQ(row.to % 2, 1);
  }
}

TEST_ON_RANKS(Split, LongRunsOfGroupsKeepEachRanksOrderInTheLedger) {
  const auto ledger = recorded([](World& world) {
    std::array worlds{world.split(world.rank() / 2), world.split(world.rank() % 2)};
    for (int step = 1; step <= 1500; ++step) {
      world.work(step);
      step % 7 == 0 ? world.sync() : worlds.at(step % 2).sync();
    }
  });
  std::vector<double> own_work;
  for (const bsp::Superstep& step : ledger.supersteps) {
    if (step.w > 0 && (step.group.empty() || std::ranges::count(step.group, rank()) == 1))
      own_work.push_back(step.w);
  }
  EXPECT_TRUE(std::ranges::equal(own_work, std::views::iota(1, 1501)));
}

TEST_ON_RANKS(Split, BadPutInAGroupFailsEveryRank) {
  EXPECT_THAT(failure_of([](World& world) {
                World row = world.split(world.rank() / 2);
                World column = world.split(world.rank() % 2);
                bsp::Array<int> array(row, 1);
                if (world.rank() == 0) array.put(row.next_rank(), 1, 0);
                for (;;) {
                  row.sync();
                  column.sync();
                }
              }),
              ContainsRegex("rank 0 of the group .0.* split at group_test.cpp.* covers element 1"));
}

TEST_ON_RANKS(Split, BadPutInTheSplitsOwnSyncDoesNotHang) {
  EXPECT_THAT(failure_of([](World& world) {
                bsp::Array<int> array(world, 1);
                if (world.rank() == 0) array.put(world.next_rank(), 1, 0);
                (void)world.split(0);
              }),
              ContainsRegex("covers element 1"));
}

TEST_ON_RANKS(Split, MemberThatLeavesEarlyDoesNotHangTheOthers) {
  if (size() == 1) GTEST_SKIP() << "needs two ranks";
  EXPECT_THAT(failure_of([](World& world) {
                World group = world.split(0);
                if (world.rank() != 1) group.sync();
              }),
              ContainsRegex("rank 1 of the group .* has destroyed that World"));
}

}  // namespace
