#include <chrono>
#include <thread>

#include "support/parallel.hpp"

namespace {

using bsp::World;

class HostLedger : public test::ParallelOverMpi {
 protected:
  static constexpr double delay_seconds = 0.1;

  static void delay_last_rank() {
    if (rank() == size() - 1)
      std::this_thread::sleep_for(std::chrono::duration<double>(delay_seconds));
  }
  static bsp::Timing timing_of(const bsp::Superstep& step) {
    return step.timing.value_or(bsp::Timing{});
  }
  /// Whatever else delays the ranks, the others wait for as long as the latest is behind them.
  static void expect_late_host(const bsp::Superstep& step) {
    const bsp::Timing timing = timing_of(step);
    EXPECT_GE(timing.between_blocks.largest, delay_seconds);
    if (timing.between_blocks.mean_of_others(size()) * size() > delay_seconds / 2) return;
    EXPECT_EQ(step.latest_host_rank, size() - 1);
    EXPECT_GT(timing.wait.largest + timing.l, delay_seconds / 4);
  }
};

TEST_ON_RANKS(HostLedger, TimeBetweenRunsGoesWithTheNextSuperstep) {
  const std::string path = shared_path("run.jsonl");
  bsp::Context context = make_environment(path).open();
  delay_last_rank();
  context.run([](World& world) { world.sync(); });
  delay_last_rank();
  context.world().sync();
  context.close();

  const auto ledger = bsp::Ledger::load(path);
  ASSERT_EQ(ledger.supersteps.size(), 3);
  expect_late_host(ledger.supersteps[0]);
  EXPECT_EQ(timing_of(ledger.supersteps[1]).between_blocks.largest, 0);
  expect_late_host(ledger.supersteps[2]);
}

TEST_ON_RANKS(HostLedger, TimeBetweenSpawnsCountsButNotThatBeforeTheFirst) {
  const std::string path = shared_path("run.jsonl");
  bsp::Environment environment = make_environment(path);
  for (int round = 0; round < 2; ++round) {
    delay_last_rank();
    environment.spawn([](World&) {});
  }
  const auto ledger = bsp::Ledger::load(path);
  ASSERT_EQ(ledger.supersteps.size(), 2);
  EXPECT_EQ(timing_of(ledger.supersteps[0]).between_blocks.largest, 0);
  expect_late_host(ledger.supersteps[1]);
}

TEST_ON_RANKS(HostLedger, HasTheMemoryThatTheHostFilledMeanwhile) {
  const auto record_with = [&](const char* name, std::size_t host_bytes) {
    const std::string path = shared_path(name);
    bsp::Context context = make_environment(path).open();
    const std::string mesh(rank() == 0 ? host_bytes : 0, 'x');
    delay_last_rank();
    context.run(
        [&](World& world) { world.work(static_cast<double>(std::ranges::count(mesh, 'y'))); });
    context.close();
    return bsp::Ledger::load(path);
  };
  constexpr std::size_t mesh_bytes = std::size_t{256} << 20;
  EXPECT_GT(record_with("small.jsonl", 0).host_bytes, 1e6);
  const bsp::Ledger ledger = record_with("large.jsonl", mesh_bytes);
  EXPECT_GT(ledger.host_bytes, mesh_bytes);
  EXPECT_EQ(ledger.rank_bytes(), ledger.peak_memory_bytes);
}

}  // namespace
