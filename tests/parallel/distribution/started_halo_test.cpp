#include <cmath>
#include <numeric>
#include <optional>

#include "support/parallel.hpp"

namespace {

using bsp::World;
using ::testing::AllOf;
using ::testing::HasSubstr;
using StartedHalo = test::Parallel;

/// Each rank owns `count` elements, whose values are their global indices, and needs all of the
/// next rank's.
struct Shift {
  Shift(World& world, std::size_t count)
      : needed(counting(world.next_rank() * count, count)),
        owned(count),
        ghosts(count),
        halo(world, bsp::Distribution::block(count * world.size(), world.size()), needed) {
    std::iota(owned.begin(), owned.end(), world.rank() * count);
  }

  static std::vector<std::size_t> counting(std::size_t first, std::size_t count) {
    std::vector<std::size_t> indices(count);
    std::iota(indices.begin(), indices.end(), first);
    return indices;
  }
  [[nodiscard]] bsp::Pending<void> start() { return halo.start(owned, ghosts, "shift"); }
  [[nodiscard]] bool has_arrived() const { return std::ranges::equal(ghosts, needed); }

  std::vector<std::size_t> needed;
  std::vector<double> owned;
  std::vector<double> ghosts;
  bsp::Halo halo;
};

TEST_ON_RANKS(StartedHalo, SeveralRunAtOnceInAnyOrder) {
  on_all_ranks([](World& world) {
    std::array shifts{Shift(world, 3), Shift(world, 100'000), Shift(world, 500)};
    for (int round = 0; round < 5; ++round) {
      std::array<bsp::Pending<void>, 3> pendings;
      for (int i = 0; i < 3; ++i) {
        const int which = (i + world.rank()) % 3;
        std::ranges::fill(shifts[which].ghosts, -1);
        pendings[which] = shifts[which].start();
      }
      for (int i = 0; i < 3; ++i) {
        const int which = ((round * world.rank()) + i) % 3;
        pendings[which].wait();
        EXPECT_TRUE(shifts[which].has_arrived()) << which;
      }
    }
  });
}

TEST_ON_RANKS(StartedHalo, LeavesTheSuperstepOpenAndSpansASync) {
  on_all_ranks([](World& world) {
    Shift shift(world, 40);
    bsp::Var<int> cell(world, -1);
    cell.put(world.next_rank(), 1);
    shift.start().wait();
    EXPECT_EQ(cell.value(), -1);
    shift.ghosts.assign(40, -1);
    // The even ranks start before the sync, and the odd ones after it.
    bsp::Pending<void> ready;
    if (world.rank() % 2 == 0) ready = shift.start();
    world.sync();
    if (!ready.is_open()) ready = shift.start();
    ready.wait();
    EXPECT_EQ(cell.value(), 1);
    EXPECT_TRUE(shift.has_arrived());
  });
}

TEST_ON_RANKS(StartedHalo, ConcernsOnlyTheRanksThatTrade) {
  on_all_ranks([](World& world) {
    std::vector<int> needed;
    if (world.rank() == 0) needed.push_back(world.size() - 1);
    bsp::Halo halo(world, bsp::Distribution::block(world.size(), world.size()), needed);
    if (world.rank() != 0 && world.rank() != world.size() - 1) return;
    std::vector<int> ghosts(needed.size());
    for (int round = 0; round < 20; ++round) {
      const std::array owned{round};
      halo.start(owned, ghosts).wait();
      EXPECT_TRUE(ghosts.empty() || ghosts[0] == round);
    }
  });
}

TEST_ON_RANKS(StartedHalo, APartnerMayDestroyItsSideBeforeThisRankWaits) {
  on_all_ranks([](World& world) {
    std::optional<Shift> shift(std::in_place, world, 50'000);
    bsp::Pending<void> ready = shift->start();
    if (world.rank() != 0) {
      ready.wait();
      shift.reset();
    }
    for (int step = 0; step < 40; ++step) world.sync();
    if (!shift) return;
    ready.wait();
    EXPECT_TRUE(shift->has_arrived());
  });
}

TEST_ON_RANKS(StartedHalo, ServesElementsOfAnySizeInTurn) {
  on_all_ranks([](World& world) {
    Shift shift(world, 300);
    const auto try_with = [&]<class T>(auto make) {
      std::vector<T> owned;
      std::vector<T> expected;
      for (std::size_t i = 0; i < 300; ++i) {
        owned.push_back(make(static_cast<std::size_t>(shift.owned[i])));
        expected.push_back(make(shift.needed[i]));
      }
      std::vector<T> ghosts(300);
      shift.halo.start(owned, ghosts).wait();
      EXPECT_TRUE(ghosts == expected) << sizeof(T);
      ghosts.assign(300, {});
      shift.halo.start_packed(owned, ghosts).wait();
      EXPECT_TRUE(ghosts == expected) << sizeof(T);
    };
    try_with.operator()<char>([](std::size_t i) { return static_cast<char>(i); });
    try_with.operator()<std::array<std::size_t, 9>>(
        [](std::size_t i) { return std::array<std::size_t, 9>{i, 1, 2, 3, 4, 5, 6, 7, ~i}; });
    try_with.operator()<float>([](std::size_t i) { return static_cast<float>(i); });
  });
}

TEST_ON_RANKS(StartedHalo, AReverseAddsToWhatIsOwnedAtTheWait) {
  on_all_ranks([](World& world) {
    Shift shift(world, 2000);
    shift.ghosts.assign(2000, world.rank());
    bsp::Pending<void> ready = shift.halo.start_reverse(shift.ghosts, shift.owned);
    std::ranges::fill(shift.owned, 0.5);
    ready.wait();
    EXPECT_EQ(std::ranges::count(shift.owned, world.prev_rank() + 0.5), 2000);
  });
}

TEST_ON_RANKS(StartedHalo, ALongBlockingExchangeWritesItsResultLast) {
  on_all_ranks([](World& world) {
    Shift shift(world, 20'000);
    bsp::Array<double> ghosts(world, std::span(shift.ghosts));
    const bsp::Future<double> before = ghosts.get(world.next_rank(), 5);
    ghosts.put(world.next_rank(), 7, -1.0);
    shift.halo.exchange(shift.owned, shift.ghosts);
    EXPECT_EQ(before.value(), 0);
    EXPECT_TRUE(shift.has_arrived());
  });
}

TEST_ON_RANKS(StartedHalo, CarriesMessagesThatGoInEagerPieces) {
  on_all_ranks([](World& world) {
    for (const int count : {8175, 8176, 8177, 16'353, 24'527, 24'528}) {
      Shift shift(world, count);
      for (int round = 0; round < 3; ++round) {
        shift.start().wait();
        EXPECT_TRUE(shift.has_arrived()) << count;
      }
    }
  });
}

TEST_ON_RANKS(StartedHalo, NamesMistakesOfOneRank) {
  const auto on_last = [](auto mistake) {
    return failure_of(
        [&](World& world) {
          Shift shift(world, 30'000);
          for (int round = 0; round < 20; ++round) {
            bsp::Pending<void> ready = shift.start();
            if (round == 2 && world.rank() == world.size() - 1) mistake(world, shift, ready);
            if (ready.is_open()) ready.wait();
          }
        },
        true);
  };
  const auto place = HasSubstr("\"shift\", started_halo_test.cpp:");
  EXPECT_THAT(on_last([](World&, Shift&, auto& ready) { ready = {}; }),
              AllOf(place, HasSubstr("destroyed or overwritten before its wait()")));
  EXPECT_THAT(
      on_last([](World&, Shift& shift, auto&) { std::ignore = shift.start(); }),
      AllOf(place, HasSubstr("a second exchange on the same Halo comes before the wait()")));
  EXPECT_THAT(on_last([](World&, Shift& shift, auto&) { shift.owned[9] = -1; }),
              AllOf(place, HasSubstr("elements that a Halo sends were written")));
  EXPECT_THAT(on_last([](World&, Shift& shift, auto&) {
                EXPECT_TRUE(std::isnan(shift.ghosts[8]));
                shift.ghosts[9] = 0;
              }),
              AllOf(place, HasSubstr("ghost 9 of a Halo was written")));
}

TEST_ON_RANKS(StartedHalo, AnExceptionEndsTheWaitsAndTheTestsOfAllRanks) {
  bsp::Environment environment = make_environment();
  for (const bool tests : {false, true}) {
    try {
      environment.spawn([tests](World& world) {
        Shift shift(world, 100'000);
        for (int round = 0; round < 20; ++round) {
          bsp::Pending<void> ready = shift.start();
          if (round == 2 && world.rank() == world.size() - 1)
            throw std::runtime_error("out of paint");
          while (tests && !ready.test()) {
          }
          ready.wait();
          EXPECT_TRUE(shift.has_arrived());
        }
      });
      ADD_FAILURE() << "the block did not fail";
    } catch (const std::exception& error) {
      EXPECT_THAT(error.what(), HasSubstr("out of paint"));
    }
  }
}

TEST_ON_RANKS(StartedHalo, NamesAPartnerThatStopsEarlyOrGoesTheOtherWay) {
  if (size() == 1) return;
  EXPECT_THAT(own_failure_of([](World& world) {
                Shift shift(world, 10);
                for (int round = world.rank() == 0 ? 1 : 0; round < 3; ++round)
                  shift.start().wait();
              }),
              HasSubstr("for rank 0, which has destroyed its side"));
  EXPECT_THAT(
      own_failure_of([](World& world) {
        Shift shift(world, 10);
        (world.rank() == 0 ? shift.halo.start_reverse(shift.ghosts, shift.owned) : shift.start())
            .wait();
      }),
      HasSubstr("has given that exchange another direction or type of element"));
}

}  // namespace
