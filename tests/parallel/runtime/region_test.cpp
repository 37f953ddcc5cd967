#include <chrono>
#include <thread>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using Regions = test::Parallel;

TEST_ON_RANKS(Regions, NestAndSumTheirWorkWithoutASync) {
  const auto ledger = recorded([](World& world) {
    world.work(1000);
    for (int step = 0; step < 3; ++step) {
      const auto force = world.region("force");
      world.work(10, 80);
      if (world.rank() != world.size() - 1) continue;
      const auto pairs = world.region("pairs");
      world.work(5);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  });
  EXPECT_EQ(ledger.supersteps.size(), 1);
  const std::vector<bsp::RegionRow> rows = bsp::regions_of(ledger);
  ASSERT_EQ(rows.size(), 2);
  using testing::_;
  EXPECT_THAT(rows[0], testing::FieldsAre("force", 3, 45, 240, _, _));
  EXPECT_THAT(rows[1], testing::FieldsAre("force/pairs", 3, 15, 0, _, size() - 1));
  EXPECT_GT(rows[1].compute.largest, 0.025);
  EXPECT_DOUBLE_EQ(rows[1].compute.mean, rows[1].compute.largest / size());
  EXPECT_GE(rows[0].compute.largest, rows[1].compute.largest);
}

TEST_ON_RANKS(Regions, SpanSyncsButLeaveOutTheirTime) {
  const auto ledger = recorded([](World& world) {
    const auto all = world.region("all");
    for (int step = 0; step < 2; ++step) {
      world.work(7);
      if (world.rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
      world.sync();
    }
  });
  ASSERT_EQ(ledger.regions.size(), size());
  for (const bsp::RegionTotals& region : ledger.regions) {
    double compute_seconds = 0;
    for (const bsp::RankTotals& totals : ledger.totals)
      compute_seconds += totals.rank == region.rank ? totals.compute_seconds : 0;
    EXPECT_EQ(region.flops, 14);
    EXPECT_LE(region.compute_seconds, compute_seconds + 1e-9);
    EXPECT_GE(region.compute_seconds, region.rank == 0 ? 0.035 : 0);
  }
}

TEST_ON_RANKS(Regions, BeyondTheLimitAreSummedAsOther) {
  const auto ledger = recorded([](World& world) {
    for (int step = 0; step < 5000 && world.rank() == 0; ++step) {
      const auto outer = world.region(std::to_string(step));
      const auto inner = world.region("inner");
      world.work(1);
    }
  });
  ASSERT_EQ(ledger.regions.size(), 4096 + 1);
  EXPECT_EQ(ledger.regions.back().name, "(other)");
  EXPECT_EQ(ledger.regions.back().flops, 5000 - 2048);
}

TEST_ON_RANKS(Regions, NeedNoLedger) {
  on_all_ranks([](World& world) {
    auto scope = world.region("force");
    const bsp::Region moved = std::move(scope);
    world.sync();
  });
}

}  // namespace
