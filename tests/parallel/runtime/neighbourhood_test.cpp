#include <optional>
#include <set>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using ::testing::AllOf;
using ::testing::HasSubstr;
using Neighbourhood = test::Parallel;

/// Each rank names only the next one, and the last names none.
World chain_of(World& world) {
  return world.neighbourhood({std::min(world.rank() + 1, world.size() - 1)});
}

TEST_ON_RANKS(Neighbourhood, JoinsTwoRanksIfEitherNamesTheOther) {
  on_all_ranks([](World& world) {
    World ring = world.neighbourhood(std::set{world.next_rank()});
    EXPECT_EQ(ring.rank(), world.rank());
    bsp::Array<int> cells(ring, 100'000);
    bsp::Var<std::string> name(ring, std::to_string(world.rank()));
    for (const std::size_t count : {1, 100'000, 30, 20'000, 1}) {
      const std::vector values(count, world.rank() + static_cast<int>(count));
      cells.put_unbuffered(ring.prev_rank(), 0, values);
      // Only one pair then needs the exchanges for replies.
      std::optional<bsp::Future<std::string>> text;
      if (world.rank() == 0) text = name.get(ring.prev_rank());
      ring.sync();
      EXPECT_EQ(std::ranges::count(cells.span().first(count), ring.next_rank() + count), count);
      EXPECT_TRUE(!text || text->value() == std::to_string(ring.prev_rank()));
    }
  });
}

TEST_ON_RANKS(Neighbourhood, ASyncWaitsForNeighboursOnly) {
  on_all_ranks([](World& world) {
    World chain = chain_of(world);
    World ends = world.split(world.rank() == 0 || world.rank() == world.size() - 1 ? 0 : 1);
    // Rank 0 gets this far before the last rank has begun, which no barrier would allow.
    const int lead = std::max(world.size() - 2, 0);
    const bool is_last = world.rank() == world.size() - 1 && world.size() > 1;
    if (is_last) ends.sync();
    for (int step = 0; step < lead; ++step) chain.sync();
    if (world.rank() == 0) ends.sync();
    EXPECT_EQ(bsp::all_reduce(world, 1, std::plus<>()), world.size());
  });
}

TEST_ON_RANKS(Neighbourhood, OutlivesTheGroupThatItWasMadeFrom) {
  on_all_ranks([](World& world) {
    std::optional<World> backwards = world.split(0, -world.rank());
    World ring = backwards->neighbourhood({backwards->next_rank()});
    backwards.reset();
    std::ignore = world.split(0);
    std::ignore = world.split(0);
    bsp::Var<int> cell(ring);
    cell.put(ring.next_rank(), world.rank());
    ring.start_sync().wait();
    EXPECT_EQ(cell.value(), world.next_rank());
  });
}

TEST_ON_RANKS(Neighbourhood, RefusesStrangersAndCollectives) {
  on_all_ranks([](World& world) {
    EXPECT_THROW(std::ignore = world.neighbourhood({world.size()}), bsp::UsageError);
    World chain = chain_of(world);
    bsp::Var<int> cell(chain);
    const auto message_of = [](auto call) -> std::string {
      try {
        call();
      } catch (const bsp::UsageError& error) {
        return error.what();
      }
      return "";
    };
    EXPECT_THAT(message_of([&] { std::ignore = bsp::all_reduce(chain, 1, std::plus<>()); }),
                HasSubstr("all_reduce needs all ranks, but a neighbourhood"));
    EXPECT_THAT(message_of([&] { std::ignore = chain.split(0); }),
                HasSubstr("split needs all ranks"));
    if (world.rank() != 0 || world.size() < 3) return;
    EXPECT_THAT(message_of([&] { cell.put(2, 1); }),
                HasSubstr("names rank 2, which is no neighbour; this rank has rank 1"));
  });
}

TEST_ON_RANKS(Neighbourhood, AFailureSpreadsFromNeighbourToNeighbour) {
  EXPECT_THAT(failure_of([](World& world) {
                World chain = chain_of(world);
                for (int step = 0; step < 100; ++step) {
                  if (step == 3 && world.rank() == world.size() - 1) world.abort("out of paint");
                  chain.sync();
                }
              }),
              HasSubstr("out of paint"));
}

TEST_ON_RANKS(Neighbourhood, NamesANeighbourThatHasLeft) {
  if (size() == 1) return;
  EXPECT_THAT(failure_of([](World& world) {
                World chain = chain_of(world);
                chain.sync();
                if (world.rank() != 0) chain.sync("once more");
              }),
              AllOf(HasSubstr("bsp: rank 1 in the neighbourhood made at"), HasSubstr("once more"),
                    HasSubstr("for rank 0, which has destroyed its side")));
}

TEST_ON_RANKS(Neighbourhood, NamesNeighboursThatHaveMadeDifferentContainers) {
  if (size() == 1) return;
  EXPECT_THAT(own_failure_of([](World& world) {
                World chain = chain_of(world);
                std::optional<bsp::Var<int>> cell;
                if (world.rank() == world.size() - 1) cell.emplace(chain);
                chain.sync();
              }),
              AllOf(HasSubstr("this rank made Var<int>"),
                    HasSubstr("rank " + std::to_string(size() - 2) + " made none")));
}

}  // namespace
