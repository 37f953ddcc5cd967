#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sched.h>

#include <bsp/cost/profile.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace {

class ComputeTime : public testing::Test {
 protected:
  bsp::Ledger record(const std::string& command) {
    const test::Outcome outcome =
        test::run(fmt::format("unset OMP_NUM_THREADS; export BSP_LEDGER={}; {}", path, command));
    EXPECT_EQ(outcome.status, 0) << outcome;
    return bsp::Ledger::load(path);
  }
  bsp::Ledger rehearse(const std::string& options, const std::string& way) {
    return record(fmt::format("bsp rehearse --ranks 4 {} -o {} -- computing-job {}", options,
                              scratch.path(""), way));
  }
  static bsp::Timing timing_of(const bsp::Ledger& ledger) {
    return ledger.supersteps.at(0).timing.value_or(bsp::Timing{});
  }

  test::Scratch scratch;
  std::string path = scratch.path("p4.jsonl");
  /// On one core, four ranks of 100 ms each take 400 ms by the wall clock.
  std::string on_one_core = fmt::format("taskset -c {} computing-job ", sched_getcpu());
};

TEST_F(ComputeTime, LeavesOutTheTimeForWhichOthersHoldTheCore) {
  for (const std::string& command : {"BSP_RANKS=4 BSP_WORKERS=4 " + on_one_core + "alone",
                                     test::on_ranks(4, on_one_core + "alone")}) {
    const bsp::Ledger ledger = record(command);
    const bsp::Timing timing = timing_of(ledger);
    EXPECT_NEAR(timing.compute.largest, 0.1, 0.01) << command;
    EXPECT_NEAR(timing.compute.mean, 0.1, 0.01) << command;
    EXPECT_GT(timing.preempted.mean, 0.1) << command;
    EXPECT_NEAR(timing.seconds,
                timing.compute.mean + timing.wait.mean + timing.transfer.mean + timing.l, 1e-8);
    EXPECT_NEAR(bsp::regions_of(ledger).at(0).compute.largest, 0.1, 0.01) << command;
  }
}

TEST_F(ComputeTime, IncludesSleepAlsoOnASharedCore) {
  const bsp::Timing timing =
      timing_of(record("BSP_RANKS=4 BSP_WORKERS=4 " + on_one_core + "sleeping"));
  EXPECT_GT(timing.compute.mean, 0.145);
  // Without that file a sleep cannot be told from a preemption, and both count.
  if (std::filesystem::exists("/proc/self/schedstat")) {
    EXPECT_LT(timing.compute.mean, timing.seconds - 0.1);
  }
}

TEST_F(ComputeTime, IsByTheWallClockOnARanksOwnCore) {
  const bsp::Timing timing = timing_of(record(test::on_ranks(1, on_one_core + "thread")));
  EXPECT_GT(timing.compute.largest, 0.19);
  EXPECT_EQ(timing.preempted.largest, 0);
}

TEST_F(ComputeTime, ARehearsalHasOneThreadARankUnlessItIsToldMore) {
  EXPECT_EQ(rehearse("--workers 2", "openmp").threads, 1);
  const bsp::Ledger ledger = rehearse("--workers 2 --threads 3", "openmp");
  EXPECT_EQ(ledger.threads, 3);
  EXPECT_NEAR(ledger.helper_seconds, 4 * 2 * 0.1, 0.1);
  EXPECT_THAT(test::run("bsp show " + path).out, testing::HasSubstr("A rank had 3 threads"));
  const nlohmann::json prediction =
      test::json_of(test::run("bsp predict --json -m infiniband-200g --threads 8 " + path));
  EXPECT_EQ(prediction["threads"], 8);
}

TEST_F(ComputeTime, ThreadsLeaveARehearsalFewerWorkers) {
  const bsp::Ledger ledger = rehearse("--threads 1000", "alone");
  EXPECT_EQ(ledger.workers, 1);
  EXPECT_EQ(ledger.threads, 1);
}

TEST_F(ComputeTime, ThreadsAreSeenUnderMpiAndAfterTheyHaveEnded) {
  EXPECT_EQ(record(test::on_ranks(2, "OMP_NUM_THREADS=3 computing-job openmp")).threads, 3);
  EXPECT_EQ(record(test::on_ranks(2, "computing-job thread")).threads, 2);
  EXPECT_EQ(record(test::on_ranks(2, "computing-job alone")).threads, 1);
}

}  // namespace
