#include "support/parallel.hpp"

namespace {

using Harness = test::Parallel;

TEST_ON_RANKS(Harness, FailsOnTheLastRankOnly) {
  on_all_ranks([](bsp::World& world) { EXPECT_NE(world.rank(), world.size() - 1); });
}

}  // namespace
