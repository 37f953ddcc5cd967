#include <chrono>
#include <csignal>
#include <sstream>
#include <thread>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using test::expect_failure;
using test::run_on;
using testing::ContainsRegex;

/// On each transport: status 1 within 5 s, and one message that matches `cause`.
void expect_everywhere(const std::string& arguments, const std::string& cause,
                       const std::string& settings = "") {
  const std::string job = settings + " mistaken-job " + arguments;
  for (const std::string& command :
       {test::on_ranks(4, "BSP_SHARED_MEMORY=1 " + job),
        test::on_ranks(4, "BSP_SHARED_MEMORY=0 " + job), "env BSP_RANKS=4 BSP_WORKERS=4 " + job}) {
    SCOPED_TRACE(command);
    const auto outcome =
        test::run(fmt::format("exec timeout {} {}", test::seconds_to_fail, command));
    expect_failure(outcome, 1, "bsp: ");
    EXPECT_THAT(outcome.err, ContainsRegex(cause));
  }
}

struct Case {
  const char* name;
  const char* cause;
};

std::ostream& operator<<(std::ostream& stream, const Case& mistake) {
  return stream << mistake.name;
}

class OneMistake : public testing::TestWithParam<Case> {};

TEST_P(OneMistake, EndsTheJobWithItsCause) {
  expect_everywhere(GetParam().name, GetParam().cause);
  expect_everywhere(GetParam().name + std::string(" in-a-group"), GetParam().cause);
}

INSTANTIATE_TEST_SUITE_P(
    Each, OneMistake,
    testing::Values(
        Case{"rank-out-of-range", "rank 1.*names rank -1, but the ranks are 0..3"},
        Case{"put-past-the-end", "rank 1.*put to rank 2 covers elements 3..4 .* has 4 there"},
        Case{"get-past-the-end", "rank 1.*get from rank 2 covers elements 3..4 .* has 4 there"},
        Case{"overflow", "rank 1.*covers 2 elements from -1 on"},
        Case{"destroyed", "rank 1.*rank 2, which has already destroyed the array"},
        Case{"never-made", "rank 2.*this rank made none, and rank 0 made Array<double>"},
        Case{"order", "rank 1.*made Queue<double> .*, Array<double> .* rank 0 made Array"},
        Case{"type", "rank 1.*made Var<float> .* rank 0 made Var<int>"},
        Case{"future-read-early", "rank 1.*was read before the sync"},
        Case{"future-destroyed", "rank 1.*was destroyed before the sync"},
        Case{"returns", "rank 1.*(is in the end of the block|has destroyed that World)"},
        Case{"throws", "rank 1.*no mesh"}, Case{"aborts", "rank 1.*no input"},
        Case{"exits", "rank 1.*exit.0. was called inside a block"},
        Case{"collectives-differ", "rank 1.*is in all_reduce .* rank 0 is in broadcast"},
        Case{"reduces-in-a-sync", "rank 1.*is in all_reduce .* rank 0 is in sync"},
        Case{"roots-differ", "rank 3.*with root 1 .* with root 0"}));

TEST(Mistake, InTheLastSuperstepIsNotLost) {
  expect_everywhere("last-superstep", "rank 1.*put to rank 2 covers element 4");
  expect_everywhere("last-sync in-a-group", "rank 1.*put to rank 2 covers element 4");
  expect_failure(run_on(4, "mistaken-job last-superstep in-a-group"), 0,
                 "destroys that World before a sync has delivered its requests");
}

TEST(Mistake, WhileAnotherRankComputesEndsTheJobAfterTheGracePeriod) {
  expect_everywhere("fails-while-one-computes", "rank [01], superstep 0: no mesh");
  expect_everywhere("fails-while-one-computes in-a-group", "rank [01], superstep 1: no mesh");
}

TEST(Mistake, OfLeavingMainEarlyIsFoundAndExitOnAllRanksIsNone) {
  const auto outcome = run_on(3, "mistaken-job one-leaves-main");
  expect_failure(outcome, 1, "bsp: ");
  EXPECT_THAT(outcome.err, ContainsRegex("rank 1.*is in the end of the program"));
  EXPECT_EQ(run_on(3, "mistaken-job all-exit").status, 0);
}

TEST(Mistake, OfLeavingAnOpenContextIsFoundUnlessAllRanksDo) {
  const test::Scratch scratch;
  for (const std::string& setting :
       {std::string("BSP_SHARED_MEMORY=0"), "BSP_LEDGER=" + scratch.path("run.jsonl")}) {
    const auto leave = [&](const char* how) {
      const std::string job = fmt::format("{} mistaken-job leaves-a-context {}", setting, how);
      return test::run(
          fmt::format("exec timeout {} {}", test::seconds_to_fail, test::on_ranks(3, job)));
    };
    for (const char* how : {"by-return", "by-exit", "after-a-spawn", "for-a-group",
                            "for-an-older-one", "before-an-inner-spawn"})
      expect_failure(leave(how), 1, "rank 1 has left a Context without closing it");
    for (const char* how : {"before-a-spawn", "before-an-open"})
      expect_failure(leave(how), 1, "this rank is in the end of the program");
    expect_failure(leave("while-one-fails"), 1, "no input");
    for (const char* how : {"not-at-all", "not-but-by-exit"})
      EXPECT_EQ(leave(how).status, 0) << how;
  }
}

TEST(Mistake, IsNoneIfRanksDropTheirContextsAtDifferentTimes) {
  for (const std::string setting : {"BSP_SHARED_MEMORY=0", "BSP_SHARED_MEMORY=1"}) {
    const auto outcome = test::run_on(3, setting + " mistaken-job drops-contexts");
    EXPECT_EQ(outcome.status, 0) << outcome;
  }
}

TEST(Mistake, ThatOneRankCatchesAndLeavesStillEndsTheJob) {
  const test::Scratch scratch;
  for (const std::string& setting :
       {std::string("BSP_SHARED_MEMORY=0"), "BSP_LEDGER=" + scratch.path("run.jsonl")}) {
    for (const char* how : {"by-return", "for-another"}) {
      const std::string job =
          fmt::format("{} mistaken-job leaves-a-failed-context {}", setting, how);
      expect_failure(test::run_on(3, job), 1, "with root 1");
    }
  }
}

TEST(Timeout, FindsARankThatIsStuckBeforeAContext) {
  expect_failure(test::run_on(3, "BSP_TIMEOUT=0.5 mistaken-job is-stuck-before-a-context"), 1,
                 "wait in Environment::open, superstep 0; missing: rank 1");
}

TEST(Timeout, NamesTheMissingRankAndWhereTheOthersWait) {
  expect_everywhere(
      "is-stuck",
      "timeout.*\n  ranks 0, 2, 3 wait in sync .mistaken_job.cpp:[0-9]+., superstep 0; "
      "missing: rank 1\n  rank 1 is in no sync",
      "BSP_TIMEOUT=0.5");
}

constexpr const char* crossed_groups =
    "rank 0 waits in sync .\"row\".* of the group .0, 1. .*; missing: rank 1\n"
    "  rank 1 waits in sync .\"column\".* of the group .1, 3. .*; missing: rank 3\n";

TEST(Timeout, ShowsGroupsThatWaitForEachOther) {
  expect_everywhere("groups-wait", crossed_groups, "BSP_TIMEOUT=0.5");
}

TEST(Timeout, IsNotNeededForADeadlockInOneProcess) {
  const auto outcome = test::run("BSP_RANKS=4 mistaken-job groups-wait");
  expect_failure(outcome, 1, "bsp: deadlock");
  EXPECT_THAT(outcome.err, ContainsRegex(crossed_groups));
}

TEST(Timeout, AndTheChecksLetGoodProgramsPass) {
  for (const char* program : {"bsp-cg --poisson 30", "bsp-heat --size 50", "bsp-matmul --size 70",
                              "bsp-sort --size 1e5", "bsp-graph wcc --size 1000"}) {
    const std::string command = fmt::format("BSP_TIMEOUT=30 BSP_CHECK=1 {}", program);
    for (const auto& outcome : {run_on(4, command), test::run("BSP_RANKS=12 " + command)})
      EXPECT_EQ(outcome.status, 0) << program << outcome;
  }
}

TEST(Setting, CheckFindsPutsThatOverlap) {
  expect_everywhere("puts-overlap", "BSP_CHECK: its put overlaps rank 0's put", "BSP_CHECK=1");
  EXPECT_EQ(run_on(4, "mistaken-job puts-overlap").status, 0);
}

TEST(Setting, ThatIsBadEndsTheJobAndOneThatIsUnknownGetsTheNearestName) {
  expect_everywhere("returns", "BSP_TIMEOUT is 'soon'; it must be a number of seconds",
                    "BSP_TIMEOUT=soon");
  expect_everywhere("returns", "BSP_CHECK is '2'", "BSP_CHECK=2");
  expect_failure(run_on(2, "BSP_TIME_OUT=5 failing-job no-mistake"), 0,
                 "BSP_TIME_OUT is ignored; the nearest setting is BSP_TIMEOUT");
}

bool is_running(const std::string& process) {
  return test::run("ps -o stat= -p " + process + " | grep -qv Z").status == 0;
}

TEST(Signal, OnOneRankEndsAllAndLeavesTheLedgerReadable) {
  for (const auto& [name, setting] :
       {std::pair("sigterm", "BSP_SHARED_MEMORY=0"), {"sigkill", ""}}) {
    const test::Scratch scratch;
    const std::string path = scratch.path("run.jsonl");
    const auto outcome =
        run_on(4, fmt::format("BSP_LEDGER={} {} mistaken-job {}", path, setting, name));
    EXPECT_THAT(outcome.status, testing::Not(testing::AnyOf(0, 124))) << outcome;
    const auto ledger = bsp::Ledger::load(path);
    EXPECT_TRUE(ledger.is_partial);
    EXPECT_FALSE(ledger.supersteps.empty());

    std::istringstream processes(outcome.out);
    int count = 0;
    for (std::string process; count < 4 && processes >> process; ++count) {
      for (int look = 0; look < 20 && is_running(process); ++look)
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
      EXPECT_FALSE(is_running(process));
    }
    EXPECT_EQ(count, 4);
  }
}

}  // namespace
