// What would hang, with no BSP_TIMEOUT.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using test::expect_failure;
using test::occurrences;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr std::array transports{"BSP_SHARED_MEMORY=1 ", "BSP_SHARED_MEMORY=0 "};

/// Its status is 124 if it takes more than 10 s.
test::Outcome run_soon(int ranks, const std::string& command) {
  return test::run(
      fmt::format("exec timeout {} {}", 2 * test::seconds_to_fail, test::on_ranks(ranks, command)));
}

TEST(Deadlock, OverGroupsOrContextsEndsAStandaloneJob) {
  for (const std::string transport : transports) {
    const auto groups = run_soon(4, transport + "mistaken-job groups-wait");
    expect_failure(groups, 1, "bsp: deadlock");
    EXPECT_THAT(
        groups.err,
        ContainsRegex("rank 0 waits in sync .\"row\".* group .0, 1. .*; missing: rank 1\n"));
  }
  expect_failure(run_soon(3, "mistaken-job contexts-wait"), 1, "bsp: deadlock");
}

TEST(Deadlock, BetweenNeighboursAndABarrierNamesBoth) {
  for (const auto& outcome :
       {run_soon(4, "mistaken-job skips-a-halo"),
        run_soon(4, "BSP_SHARED_MEMORY=0 mistaken-job skips-a-neighbour-sync"),
        test::run("BSP_RANKS=5 timeout 10 mistaken-job skips-a-halo")}) {
    expect_failure(outcome, 1, "bsp: deadlock");
    EXPECT_THAT(outcome.err, ContainsRegex("\"ghosts\".*missing: rank 1\n"));
    EXPECT_THAT(outcome.err, HasSubstr("in sync (\"step\""));
  }
}

TEST(Deadlock, IsFoundWhileOtherRanksCompute) {
  const auto outcome = run_soon(3, "mistaken-job two-wait-while-one-computes");
  expect_failure(outcome, 1, "bsp: deadlock");
  EXPECT_THAT(outcome.err, HasSubstr("rank 0 is in no sync"));
  expect_failure(
      test::run("BSP_RANKS=3 BSP_WORKERS=3 timeout 10 mistaken-job two-wait-while-one-computes"), 1,
      "bsp: deadlock");
}

TEST(Deadlock, IsFoundWhileOtherRanksSync) {
  const std::string job = "rehearsed-job two-wait-while-others-sync";
  expect_failure(run_soon(4, job), 1, "bsp: deadlock");
  expect_failure(test::run("BSP_RANKS=4 timeout 10 " + job), 1, "bsp: deadlock");
}

TEST(Deadlock, IsNotSeenInGroupsThatWaitInAChain) {
  const auto outcome = run_soon(3, "mistaken-job waits-in-a-chain");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(test::run("BSP_RANKS=3 BSP_WORKERS=3 mistaken-job waits-in-a-chain").status, 0);
}

TEST(Deadlock, ThatAHostCatchesLeavesNoOtherWaitBehind) {
  for (const std::string transport : transports) {
    for (const auto& [ranks, name, last_words] :
         {std::tuple(3, "some-wait-while-one-sits-out", "3 ranks"),
          {2, "closes-contexts-that-waited", "2 ranks"},
          {2, "one-opens-while-one-syncs", "caught bsp: deadlock"}}) {
      const auto outcome = run_soon(ranks, transport + "host-job " + name);
      expect_failure(outcome, 0, "bsp: deadlock");
      EXPECT_THAT(outcome.out, HasSubstr(last_words)) << name;
    }
  }
}

TEST(Deadlock, IsThrownInsideAHostWhoseMpiAndEnvironmentGoOn) {
  for (const std::string transport : transports) {
    const auto outcome = run_soon(3, transport + "host-job groups-wait");
    expect_failure(outcome, 0, "bsp: deadlock");
    EXPECT_EQ(occurrences(outcome.out, "caught bsp: deadlock"), 3) << outcome;
    EXPECT_THAT(outcome.out, HasSubstr("3 ranks"));
  }
}

TEST(Deadlock, OnALockInOneProcessNamesTheRanks) {
  for (const char* workers : {"1", "2", "4"}) {
    const auto outcome = test::run(fmt::format(
        "BSP_RANKS=4 BSP_WORKERS={} timeout 10 rehearsed-job syncs-in-a-static", workers));
    expect_failure(outcome, 1,
                   "bsp: deadlock: a lock that no thread is left to release blocks rank");
    EXPECT_THAT(outcome.err, ContainsRegex("rank . waits in all_reduce"));
  }
}

TEST(Deadlock, OnALockIsNotSeenWhileAThreadCanReleaseIt) {
  EXPECT_EQ(test::run("BSP_RANKS=2 rehearsed-job joins-a-slow-thread").status, 0);
}

TEST(OpenMp, ASyncInAParallelRegionIsRefusedWhereRanksShareAThread) {
  const std::string job = "OMP_WAIT_POLICY=passive BSP_RANKS=4 rehearsed-job syncs-in-openmp";
  // Both workers fail at once, and neither may end the process before the other has spoken.
  for (int round = 0; round < 50; ++round)
    expect_failure(test::run("BSP_WORKERS=2 " + job), 1, "inside an OpenMP parallel region");
  EXPECT_EQ(test::run("BSP_WORKERS=4 " + job).out, "total 24\n");
}

TEST(Departure, OfARankThatStaysInMainEndsAStandaloneJob) {
  for (const std::string transport : transports) {
    expect_failure(
        run_soon(3, transport + "mistaken-job drops-a-context-and-computes"), 1,
        "rank 1 has left a Context without closing it, while rank 2 waits for it in sync");
  }
}

TEST(Departure, IsThrownInsideAHost) {
  for (const std::string transport : transports) {
    for (const auto& [how, cause] : {std::pair("drops-its-context", "left a Context"),
                                     {"drops-its-environment", "destroyed its Environment"},
                                     {"finalizes", "called MPI_Finalize"}}) {
      const auto outcome = run_soon(4, transport + "host-job one-" + how);
      expect_failure(outcome, 0, std::string("rank 1 has ") + cause);
      EXPECT_EQ(occurrences(outcome.out, std::string("caught bsp: rank 1 has ") + cause), 3)
          << outcome;
    }
  }
}

TEST(HostFailure, IsPrintedThoughTheHostThenBlocks) {
  for (const char* where : {"in-a-block", "outside-a-block"})
    expect_failure(run_soon(2, std::string("host-job blocks-after-a-failure-") + where), 7,
                   "bsp: rank");
}

TEST(HostFailure, OfOneRankInAttachIsThrownOnAll) {
  const auto outcome = run_soon(3, "host-job one-cannot-attach");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "caught bsp: a program that calls bsp::attach"), 3) << outcome;
}

TEST(HostFailure, ForLackOfMemoryToReceiveIsThrownOnAll) {
  for (const std::string transport : transports) {
    const auto outcome = run_soon(2, transport + "host-job runs-out-of-memory");
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(occurrences(outcome.out, "caught "), 2) << outcome;
    EXPECT_THAT(outcome.out, ContainsRegex("rank 1, superstep 1 .*: out of memory"));
    EXPECT_THAT(outcome.out, HasSubstr("2 ranks"));
  }
}

TEST(Finalize, ClosesAContextThatIsStillOpen) {
  const test::Scratch scratch;
  const auto outcome =
      run_soon(2, "BSP_LEDGER=" + scratch.path("run.jsonl") + " host-job leaves-a-context-open");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto ledger = bsp::Ledger::load(scratch.path("run.jsonl"));
  EXPECT_FALSE(ledger.is_partial);
  EXPECT_EQ(ledger.supersteps.size(), 2);
  EXPECT_EQ(ledger.totals.size(), 4);
}

TEST(Finalize, LetsAHostCloseAContextInAHookOfItsOwn) {
  const auto outcome = run_soon(2, "host-job closes-in-its-own-hook");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(occurrences(outcome.out, "closed"), 2) << outcome;
  EXPECT_EQ(occurrences(outcome.out + outcome.err, "bsp:"), 0) << outcome;
}

TEST(Finalize, HasNoTimeout) {
  const test::Scratch scratch;
  const auto outcome = run_soon(2, "BSP_TIMEOUT=1.5 BSP_LEDGER=" + scratch.path("run.jsonl") +
                                       " host-job one-finalizes-late");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Fork, AChildThatReturnsFromMainLeavesTheJobAlone) {
  for (const std::string transport : transports) {
    const test::Scratch scratch;
    const std::string path = scratch.path("run.jsonl");
    const auto outcome =
        run_soon(2, fmt::format("{}BSP_LEDGER={} rehearsed-job forks", transport, path));
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(occurrences(outcome.out, "from 1"), 2) << outcome;
    EXPECT_EQ(bsp::Ledger::load(path).supersteps.size(), 4);
  }
}

TEST(Timeout, EndsLoopsOfTestsWhichAreNoDeadlock) {
  expect_failure(run_soon(2, "BSP_TIMEOUT=0.5 mistaken-job tests-for-ever"), 1,
                 "rank 1 waits in tests of a started halo");
  expect_failure(
      test::run("BSP_TIMEOUT=0.5 BSP_RANKS=4 BSP_WORKERS=1 timeout 10 mistaken-job tests-for-ever"),
      1, "loop over Pending::test");
  const auto outcome = run_soon(2, "mistaken-job tests-for-a-while");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Timeout, IsNoneForRanksThatSitOutInOneProcess) {
  EXPECT_EQ(test::run("BSP_TIMEOUT=0.5 BSP_RANKS=3 rehearsed-job one-works-alone").status, 0);
}

TEST(Timeout, CountsNeitherSyncsOfOneRankNorASuspension) {
  EXPECT_EQ(test::run("BSP_TIMEOUT=0.5 BSP_RANKS=3 BSP_WORKERS=1 rehearsed-job syncs-alone").status,
            0);
  for (const std::string& job :
       {test::on_ranks(2, "BSP_TIMEOUT=1.5 mistaken-job is-suspended"),
        std::string("BSP_TIMEOUT=1.5 BSP_RANKS=2 mistaken-job is-suspended")}) {
    const auto outcome = test::run(
        job +
        " | { read a; read b; sleep 0.2; kill -STOP $a $b; sleep 2; kill -CONT $a $b; cat; }");
    EXPECT_EQ(outcome.out, "done\n") << outcome;
  }
}

TEST(LongWait, GetsOneNoteAndTheRunGoesOn) {
  const auto outcome =
      test::run(fmt::format("{} & BSP_RANKS=3 BSP_WORKERS=3 mistaken-job is-late && wait $!",
                            test::on_ranks(3, "mistaken-job is-late")),
                120);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(occurrences(outcome.err, "bsp: note: ranks have waited for 60 s"), 2) << outcome;
  EXPECT_EQ(occurrences(outcome.err, "ranks 0, 2 wait in sync (\"second\""), 2) << outcome;
  EXPECT_EQ(occurrences(outcome.err, "rank 1 is in no sync; last seen in sync (\"first\""), 2)
      << outcome;
}

TEST(Launcher, TasksThatStartAsSingletonsAreToldSo) {
  expect_failure(test::run("SLURM_STEP_NUM_TASKS=4 rehearsed-job counts"), 1,
                 "has made this one a singleton");
}

TEST(Launcher, AnInteractiveShellOfSlurmIsNone) {
  const std::string shell = "SLURM_STEP_NUM_TASKS=4 SLURM_PTY_PORT=1 ";
  EXPECT_THAT(test::run(shell + "BSP_RANKS=3 rehearsed-job counts").out, HasSubstr("3 ranks"));
  EXPECT_THAT(test::run(shell + "rehearsed-job chooses").out, HasSubstr("5 ranks"));
  EXPECT_EQ(test::run(shell + "failing-job no-mistake").status, 0);
}

}  // namespace
