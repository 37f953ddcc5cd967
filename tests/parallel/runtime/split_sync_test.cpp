#include <optional>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::to_vector;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using SplitSync = test::Parallel;

template <class T>
void test_until_ready(bsp::Pending<T>& pending) {
  while (!pending.test()) {
  }
}

TEST_ON_RANKS(SplitSync, DeliversNothingBeforeTheWaitWhateverTestDid) {
  on_all_ranks([](World& world) {
    bsp::Array<int> cells(world, 200'000);
    bsp::Queue<int> queue(world);
    const std::vector values(cells.size(), world.rank() + 1);
    cells.put(world.next_rank(), 0, values);
    queue.send(world.next_rank(), values);
    bsp::Pending<void> step = world.start_sync();
    test_until_ready(step);
    EXPECT_EQ(std::ranges::count(cells, 0), cells.size());
    EXPECT_EQ(queue.pending(), 0);
    step.wait();
    EXPECT_FALSE(step.is_open());
    EXPECT_EQ(std::ranges::count(cells, world.prev_rank() + 1), cells.size());
    EXPECT_EQ(queue.pending(), values.size());
  });
}

TEST_ON_RANKS(SplitSync, AGetReadsWhatItsOwnerHoldsOnEnteringTheWait) {
  on_all_ranks([](World& world) {
    bsp::Var<int> cell(world, -1);
    bsp::Var<std::string> name(world, "early");
    const bsp::Future<int> number = cell.get(world.next_rank());
    const bsp::Future<std::string> text = name.get(world.next_rank());
    bsp::Pending<void> step = world.start_sync();
    test_until_ready(step);
    cell.value() = world.rank();
    name.value() = "late";
    step.wait();
    EXPECT_EQ(number.value(), world.next_rank());
    EXPECT_EQ(text.value(), "late");
  });
}

TEST_ON_RANKS(SplitSync, RequestsAndContainersMadeMeanwhileBelongToTheNextSuperstep) {
  on_all_ranks([](World& world) {
    bsp::Array<int> cells(world, 2);
    cells.put(world.next_rank(), 0, 1);
    const bsp::Future<int> early = cells.get(world.next_rank(), 0);
    bsp::Pending<void> step = world.start_sync();
    cells.put(world.next_rank(), 1, 2);
    const bsp::Future<int> late = cells.get(world.next_rank(), 0);
    bsp::Var<int> newer(world);
    newer.put(world.next_rank(), 3);
    step.wait();
    EXPECT_THAT(to_vector(cells), ElementsAre(1, 0));
    EXPECT_EQ(early.value(), 0);
    EXPECT_FALSE(late.ready());
    EXPECT_EQ(newer.value(), 0);
    world.sync();
    EXPECT_THAT(to_vector(cells), ElementsAre(1, 2));
    EXPECT_EQ(late.value(), 1);
    EXPECT_EQ(newer.value(), 3);
  });
}

TEST_ON_RANKS(SplitSync, AContainerDestroyedMeanwhileStillSendsItsRequests) {
  on_all_ranks([](World& world) {
    std::optional<bsp::Var<int>> cell(std::in_place, world, 0);
    bsp::Pending<void> step = world.start_sync();
    if (world.rank() != 0) {
      cell->put(0, world.rank());
      cell.reset();
    }
    step.wait();
    world.sync();
    EXPECT_TRUE(!cell || cell->value() == world.size() - 1);
  });
}

TEST_ON_RANKS(SplitSync, MatchesABlockingSyncAndLetsAnotherWorldSync) {
  on_all_ranks([](World& world) {
    World odd = world.split(world.rank() % 2);
    bsp::Var<int> cell(world, -1);
    cell.put(world.next_rank(), world.rank());
    if (world.rank() % 2 == 0) {
      world.sync();
    } else {
      bsp::Pending<void> step = world.start_sync();
      EXPECT_EQ(bsp::all_reduce(odd, 1, std::plus<>()), world.size() / 2);
      step.wait();
    }
    EXPECT_EQ(cell.value(), world.prev_rank());
  });
}

TEST_ON_RANKS(SplitSync, MovesOnWhileItsRankWaitsElsewhere) {
  on_all_ranks([](World& world) {
    World again = world.split(0);
    bsp::Pending<int> sum = bsp::start_all_reduce(world, 1, std::plus<>());
    // The last rank's wait needs the others to pass messages on from inside their other sync.
    if (world.rank() != world.size() - 1) again.sync();
    EXPECT_EQ(sum.wait(), world.size());
    if (world.rank() == world.size() - 1) again.sync();
  });
}

TEST_ON_RANKS(SplitSync, ReducesToTheSameBitsAsTheBlockingForm) {
  on_all_ranks([](World& world) {
    const double term = 1.0 / (3 + world.rank());
    const double blocking = bsp::all_reduce(world, term, std::plus<>());
    EXPECT_EQ(bsp::start_all_reduce(world, term, std::plus<>()).wait(), blocking);
    for (const int count : {0, 3, 1100, 70'001}) {
      std::vector<double> expected(count);
      for (int i = 0; i < count; ++i) expected[i] = 1.0 / (3 + world.rank() + i);
      std::vector<double> found = expected;
      bsp::all_reduce(world, expected, std::plus<>());
      bsp::Pending<void> sums = bsp::start_all_reduce(world, found, std::plus<>());
      std::ranges::fill(found, -1);
      sums.wait();
      EXPECT_TRUE(found == expected) << count;
    }
  });
}

TEST_ON_RANKS(SplitSync, NamesADroppedPendingAndASyncThatComesTooEarly) {
  const auto on_last = [](auto mistake) {
    return failure_of([&](World& world) {
      bsp::Var<int> cell(world);
      const bsp::Future<int> value = cell.get(world.next_rank());
      bsp::Pending<void> step = world.start_sync("edge");
      if (world.rank() == world.size() - 1) mistake(world, step);
      if (step.is_open()) step.wait();
      world.sync();
    });
  };
  const auto place = HasSubstr("sync (\"edge\", split_sync_test.cpp:");
  EXPECT_THAT(on_last([](World&, auto& step) { step = {}; }),
              AllOf(place, HasSubstr("was destroyed or overwritten before its wait()")));
  EXPECT_THAT(on_last([](World& world, auto&) { std::ignore = world.start_sync(); }),
              AllOf(place, HasSubstr("a second start comes before the wait() of")));
  EXPECT_THAT(
      on_last([](World& world, auto&) { std::ignore = bsp::all_reduce(world, 1, std::plus<>()); }),
      AllOf(place, HasSubstr("all_reduce comes before the wait() of")));
}

TEST_ON_RANKS(SplitSync, AnExceptionBetweenStartAndWaitReachesAllRanks) {
  bsp::Environment environment = make_environment();
  try {
    environment.spawn([](World& world) {
      bsp::Queue<int> queue(world);
      queue.send(world.next_rank(), std::vector(300'000, 1));
      bsp::Pending<int> sum = bsp::start_all_reduce(world, 1, std::plus<>());
      if (world.rank() == 0) throw std::runtime_error("out of paint");
      test_until_ready(sum);
      EXPECT_EQ(sum.wait(), world.size());
    });
    ADD_FAILURE() << "the block did not fail";
  } catch (const std::exception& error) {
    EXPECT_THAT(error.what(), HasSubstr("out of paint"));
  }
  environment.spawn(
      [](World& world) { EXPECT_EQ(bsp::all_reduce(world, 1, std::plus<>()), world.size()); });
}

TEST_ON_RANKS(SplitSync, RefusesASecondWait) {
  on_all_ranks([](World& world) {
    bsp::Pending<void> step = world.start_sync();
    step.wait();
    EXPECT_TRUE(step.test());
    EXPECT_THROW(step.wait(), bsp::UsageError);
  });
}

}  // namespace
