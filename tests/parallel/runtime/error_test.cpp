#include <optional>

#include <fmt/format.h>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::ContainsRegex;
using testing::HasSubstr;
using Mistake = test::Parallel;

class MistakeBetweenRanks : public test::Parallel {
 protected:
  void SetUp() override {
    if (size() == 1) GTEST_SKIP() << "needs two ranks";
  }
};

TEST_ON_RANKS(Mistake, RankOutOfRangeThrowsAtTheCallAndChangesNothing) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 1);
    bsp::Queue<int> queue(world);
    array.put(0, 0, 1);
    for (const int bad : {-1, world.size(), 1 << 20}) {
      const auto names_it = testing::ThrowsMessage<bsp::UsageError>(
          HasSubstr(fmt::format("names rank {}, but the ranks are 0..{}", bad, world.size() - 1)));
      EXPECT_THAT([&] { array.put(bad, 0, 1); }, names_it);
      EXPECT_THAT([&] { return array.get(bad, 0); }, names_it);
      EXPECT_THAT([&] { queue.send(bad, 1); }, names_it);
    }
    EXPECT_THROW(array.put_indexed(0, std::vector{0, 0}, std::vector{1}), bsp::UsageError);
    EXPECT_THROW(world.work(-1), bsp::UsageError);
    world.sync();
  });
}

TEST_ON_RANKS(Mistake, RequestOutsideTheArrayIsNamedAndWritesNothingOutside) {
  using IntArray = bsp::Array<int>;
  std::vector two{1, 2};
  const std::vector<std::pair<std::function<void(IntArray&)>, std::string>> cases{
      {[](IntArray& a) { a.put(0, 4, 1); }, "put to rank 0 covers element 4"},
      {[](IntArray& a) { a.put(0, -1, 1); }, "put to rank 0 covers element -1"},
      {[&](IntArray& a) { a.put(0, 3, two); }, "put to rank 0 covers elements 3..4"},
      {[&](IntArray& a) { a.put(0, SIZE_MAX, two); }, "put to rank 0 covers 2 elements from -1 on"},
      {[&](IntArray& a) { a.put_unbuffered(0, 3, two); },
       "put_unbuffered to rank 0 covers elements 3..4"},
      {[](IntArray& a) { a.accumulate(0, 4, 1); }, "accumulate to rank 0 covers element 4"},
      {[&](IntArray& a) { a.put_indexed(0, std::vector{0, -2}, two); },
       "put_indexed to rank 0 covers element -2"},
      {[&](IntArray& a) { a.put_strided(0, 1, 3, two); }, "put_strided to rank 0 covers element 4"},
      {[&](IntArray& a) { a.get_strided(0, 0, 7, two); },
       "get_strided from rank 0 covers element 7"},
      {[&](IntArray& a) { a.get(0, 4, two[0]); }, "get from rank 0 covers element 4"},
      {[&](IntArray& a) { a.get(0, 3, two); }, "get from rank 0 covers elements 3..4"},
      {[&](IntArray& a) { a.get_indexed(0, std::vector{1, 9}, two); },
       "get_indexed from rank 0 covers element 9"}};
  for (const auto& [mistake, words] : cases) {
    std::vector memory(8, 0);
    const auto& make_mistake = mistake;
    const std::string message = failure_of([&](World& world) {
      IntArray array(world, std::span(memory).subspan(2, 4));
      world.sync();
      if (world.rank() == world.size() - 1) make_mistake(array);
      world.sync("bad");
    });
    EXPECT_THAT(message, HasSubstr(fmt::format("rank {}, superstep 1 (\"bad\", error_test.cpp:",
                                               size() - 1)));
    EXPECT_THAT(message,
                ContainsRegex(words + " of the array made at error_test.cpp:.*has 4 there"));
    EXPECT_EQ(memory[1] + memory[6], 0);
  }
}

TEST_ON_RANKS(Mistake, FutureDestroyedBeforeTheSync) {
  EXPECT_THAT(failure_of([](World& world) {
                bsp::Var<int> cell(world);
                if (world.rank() == 0) (void)cell.get(world.next_rank());
                world.sync();
              }),
              HasSubstr("was destroyed before the sync"));
}

TEST_ON_RANKS(Mistake, PutToADestroyedContainer) {
  EXPECT_THAT(failure_of([](World& world) {
                std::optional<bsp::Var<int>> cell(std::in_place, world);
                if (world.rank() == world.size() - 1) cell->put(0, 1);
                if (world.rank() == 0) cell.reset();
                world.sync();
              }),
              HasSubstr("rank 0, which has already destroyed the variable made at"));
}

TEST_ON_RANKS(Mistake, FailureReachesTheOthersAsRemoteErrorAndStays) {
  int remote_errors = 0;
  const auto block = [&](World& world) {
    if (world.rank() == 0) throw std::domain_error("first cause");
    for (int attempt = 0; attempt < 2; ++attempt) {
      try {
        world.sync();
      } catch (const bsp::RemoteError& error) {
        EXPECT_STREQ(error.what(), "bsp: rank 0, superstep 0: first cause");
        ++remote_errors;
      }
    }
  };
  bsp::Environment environment = make_environment();
  if (rank() == 0) {
    EXPECT_THROW(environment.spawn(block), std::domain_error);
  } else {
    EXPECT_THROW(environment.spawn(block), bsp::RemoteError);
    EXPECT_EQ(remote_errors, 2);
  }
  environment.spawn(
      [](World& world) { EXPECT_EQ(bsp::all_reduce(world, 1, std::plus{}), world.size()); });
}

TEST_ON_RANKS(Mistake, AbortCannotBeCaughtAway) {
  EXPECT_THAT(failure_of([](World& world) {
                if (world.rank() == 0) {
                  EXPECT_THROW(world.abort("give up"), bsp::Error);
                }
              }),
              ContainsRegex("rank 0, superstep 0 .*: give up"));
}

TEST_ON_RANKS(MistakeBetweenRanks, DifferentCalls) {
  EXPECT_THAT(failure_of([](World& world) {
                if (world.rank() == 1) {
                  world.sync();
                } else {
                  (void)bsp::all_reduce(world, 1.0, std::plus{});
                }
              }),
              ContainsRegex("rank 1, .* is in sync .* rank 0 is in all_reduce of 1 x double"));
}

TEST_ON_RANKS(MistakeBetweenRanks, DifferentLengths) {
  EXPECT_THAT(failure_of([](World& world) {
                std::vector<int> values(1 + (900 * world.rank()));
                bsp::all_reduce(world, values, std::plus{});
              }),
              ContainsRegex("all_reduce of 901 x int .* all_reduce of 1 x int"));
}

TEST_ON_RANKS(MistakeBetweenRanks, DifferentContainers) {
  EXPECT_THAT(failure_of([](World& world) {
                if (world.rank() == 0) {
                  const bsp::Array<double> array(world, 1);
                  world.sync();
                } else {
                  bsp::Array<long> array(world, 1);
                  array.put(0, 0, 1);
                  world.sync();
                }
              }),
              ContainsRegex("this rank made Array<long> at .* rank 0 made Array<double> at"));
}

}  // namespace
