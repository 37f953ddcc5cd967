#include <array>
#include <numeric>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using test::to_vector;
using testing::ElementsAre;
using Get = test::Parallel;

TEST_ON_RANKS(Get, SeesWhatTheOwnerHeldOnEnteringTheSync) {
  on_all_ranks([](World& world) {
    bsp::Var<int> cell(world, -1);
    const auto future = cell.get(world.next_rank());
    cell.put(world.next_rank(), -2);
    cell.value() = world.rank();
    EXPECT_FALSE(future.ready());
    EXPECT_THROW((void)future.value(), bsp::UsageError);
    world.sync();
    EXPECT_TRUE(future.ready());
    EXPECT_EQ(future.value(), world.next_rank());
    EXPECT_EQ(cell.value(), -2);
  });
}

TEST_ON_RANKS(Get, AllReadBeforeAnyResultIsWrittenAndPutsComeLast) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 3);
    std::iota(array.begin(), array.end(), 10 * world.rank());
    array.put(world.next_rank(), 2, -1);
    array.get(world.rank(), 0, array[1]);
    array.get(world.next_rank(), 1, array[0]);
    array.get(world.next_rank(), 0, array[2]);
    world.sync();
    EXPECT_THAT(to_vector(array), ElementsAre((10 * world.next_rank()) + 1, 10 * world.rank(), -1));
  });
}

TEST_ON_RANKS(Get, EveryFormFromEveryRankAndTwoArrays) {
  on_all_ranks([](World& world) {
    constexpr std::size_t length = 3000;
    bsp::Array<double> wide(world, length);
    bsp::Array<int> narrow(world, 1);
    std::iota(wide.begin(), wide.end(), 1e4 * world.rank());
    narrow[0] = world.rank();

    std::vector<std::vector<double>> results(world.size(), std::vector<double>(length));
    std::vector<bsp::Future<int>> futures(world.size());
    for (int owner = world.size() - 1; owner >= 0; --owner) {
      const std::span<double> into = results[owner];
      wide.get(owner, 0, into.first(10));
      wide.get_unbuffered(owner, 10, into.subspan(10, 90));
      futures[owner] = narrow.get(owner, 0);
      for (std::size_t i = 102; i < length; ++i) wide.get(owner, i, into[i]);
      wide.get_indexed(owner, std::vector<std::size_t>{100, 101}, into.subspan(100, 2));
      wide.get(owner, length, into.first(0));
    }
    world.sync();
    for (int owner = 0; owner < world.size(); ++owner) {
      std::vector<double> expected(length);
      std::iota(expected.begin(), expected.end(), 1e4 * owner);
      EXPECT_TRUE(results[owner] == expected) << owner;
      EXPECT_EQ(futures[owner].value(), owner);
    }
  });
}

TEST_ON_RANKS(Get, FromManyArraysBetweenPutsNeedsNoMoreMemoryAsItGoesOn) {
  on_all_ranks([](World& world) {
    std::vector<bsp::Array<int>> arrays;
    arrays.reserve(40);
    while (arrays.size() < 40) arrays.emplace_back(world, 2)[0] = world.rank();
    std::vector<int> values(arrays.size());
    // The put shifts the buffers that the streams borrow by one.
    for (int step = 0; step < 90; ++step) {
      if (step % 2 == 1) arrays[0].put(0, 1, step);
      for (std::size_t i = 0; i < arrays.size(); ++i)
        arrays[i].get(world.next_rank(), 0, values[i]);
      world.sync();
    }
    EXPECT_THAT(values, testing::Each(world.next_rank()));
  });
}

TEST_ON_RANKS(Get, ByOneRankLeavesEveryonesPutsWhole) {
  on_all_ranks([](World& world) {
    bsp::Array<int> array(world, 2000);
    for (int step = 1; step <= 100; ++step) {
      int fetched = step - 1;
      if (world.rank() == step % world.size()) array.get(world.next_rank(), 7, fetched);
      array.put(world.next_rank(), 0, std::vector(array.size(), step));
      EXPECT_EQ(bsp::all_reduce(world, step, std::plus{}), step * world.size());
      EXPECT_EQ(fetched, step - 1);
      EXPECT_EQ(std::ranges::count(array, step), array.size());
    }
  });
}

}  // namespace
