// The ledger of a program whose ranks sync in groups only, and so cannot write it together.

#include <chrono>
#include <fstream>
#include <limits>
#include <thread>

#include "runtime/superstep/engine.hpp"
#include "support/parallel.hpp"

namespace {

using bsp::World;
using testing::HasSubstr;
using GroupLedger = test::Parallel;

/// More than a rank keeps, however fast they go.
constexpr int many = 2200;

bool has_line_with(const std::string& path, std::string_view text) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.find(text) != std::string::npos) return true;
  }
  return false;
}

std::vector<bsp::Superstep> steps_of(const bsp::Ledger& ledger, int rank) {
  std::vector<bsp::Superstep> steps = ledger.supersteps;
  std::erase_if(steps, [&](const bsp::Superstep& step) {
    return !step.group.empty() && std::ranges::count(step.group, rank) == 0;
  });
  return steps;
}

TEST_ON_RANKS(GroupLedger, GrowsWhileTheOtherRanksWait) {
  const std::string path = shared_path("growing.jsonl");
  make_environment(path).spawn([&](World& world) {
    World alone = world.split(world.rank());
    for (const int runner : {0, world.size() - 1}) {
      // The runner's supersteps stand after this one, of which every rank has a record.
      world.sync();
      if (world.rank() != runner) continue;
      const std::string label = "ahead " + std::to_string(runner);
      for (int step = 0; step < 3000 && !has_line_with(path, label); ++step) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        alone.sync(label);
      }
      EXPECT_TRUE(has_line_with(path, label));
    }
  });
}

TEST_ON_RANKS(GroupLedger, HasEverySuperstepOfAGridOnceAndInOrder) {
  const auto ledger = recorded([](World& world) {
    std::array worlds{world.split(world.rank() / 2), world.split(world.rank() % 2)};
    for (int step = 0; step < many; ++step) {
      world.work(step + (many * world.rank()));
      worlds.at(step % 2).sync(std::to_string(step));
    }
  });
  EXPECT_FALSE(ledger.is_partial);
  const auto steps = steps_of(ledger, rank());
  ASSERT_EQ(steps.size(), 2 + many + 1);
  for (int number = 0; number < many; ++number) {
    const bsp::Superstep& step = steps[2 + number];
    ASSERT_EQ(step.label, std::to_string(number));
    for (std::size_t place = 0; place < step.w_by_rank.size(); ++place)
      ASSERT_EQ(step.w_by_rank[place], number + (many * step.rank_at(place)));
  }

  std::vector<std::uint64_t> sampled;
  for (const bsp::TimelineSpan& span : ledger.timeline) {
    if (span.rank == rank()) sampled.push_back(span.step);
  }
  ASSERT_GT(sampled.size(), 128);
  for (int number = 0; number < 128; ++number) EXPECT_EQ(sampled[number], steps[number].step);
}

TEST_ON_RANKS(GroupLedger, KeepsWhatCameBeforeAFailure) {
  const std::string path = shared_path("failed.jsonl");
  const auto block = [](World& world) {
    World alone = world.split(world.rank());
    for (int step = 0; step < many; ++step) alone.sync("alone");
    world.sync("together");
    for (int step = 0; step < many; ++step) alone.sync("alone");
    if (world.rank() == world.size() - 1) world.abort("diverged");
  };
  EXPECT_THROW(make_environment(path).spawn(block), bsp::Error);
  const auto ledger = bsp::Ledger::load(path);
  EXPECT_THAT(ledger.error, HasSubstr("diverged"));
  EXPECT_EQ(steps_of(ledger, size() - 1).size(), 2 + (2 * many));
  barrier();
}

TEST_ON_RANKS(GroupLedger, CountsOnlyInTheTotalsPastTheLastOrder) {
  const auto ledger = recorded([](World& world) {
    World group = world.split(0);
    bsp::detail::TrafficCounter counter(world.rank(), world.size());
    const auto now = bsp::detail::now();
    bsp::detail::engine_of(world).recorder()->record(
        "after four billion", "", counter, {now, now, now, now},
        {{}, std::numeric_limits<std::uint32_t>::max() - 3, false});
    for (int step = 0; step < 5; ++step) group.sync("late");
  });
  EXPECT_EQ(std::ranges::count(ledger.supersteps, "late", &bsp::Superstep::label), 2);
  EXPECT_EQ(std::ranges::find(ledger.totals, "late", &bsp::RankTotals::label)->count, 5);
}

}  // namespace
