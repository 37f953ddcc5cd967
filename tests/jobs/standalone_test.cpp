#include <sstream>

#include <gmock/gmock.h>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using test::expect_failure;
using test::run_on;
using testing::ContainsRegex;
using testing::HasSubstr;

void expect_failure_on_both_transports(const std::string& arguments, const std::string& cause) {
  for (const std::string setting : {"BSP_SHARED_MEMORY=1", "BSP_SHARED_MEMORY=0"}) {
    const auto outcome = run_on(4, setting + " failing-job " += arguments);
    expect_failure(outcome, 1, "bsp: ");
    EXPECT_THAT(outcome.err, ContainsRegex(cause));
  }
}

TEST(Standalone, PutPastTheEndNamesRankSuperstepCallValueAndLimit) {
  expect_failure_on_both_transports(
      "put-past-the-end",
      R"(rank 1, superstep 0 \("halo", failing_job.cpp:[0-9]+\): put to rank 2 covers elements )"
      R"(60..67 of the array made at failing_job.cpp:[0-9]+, which has 64 there)");
}

TEST(Standalone, AbortOnAllRanksIsPrintedOnce) {
  expect_failure_on_both_transports("all-abort", "rank 0, superstep 0 .*: no input");
}

TEST(Standalone, RankThatReturnsEarlyDoesNotHangTheOthers) {
  expect_failure_on_both_transports(
      "one-returns", "rank 1, .*this rank is in the end of the block .* but rank 0 is in sync");
}

TEST(Standalone, FailureOnSomeOfTheRanksEndsTheIdleOnesToo) {
  expect_failure_on_both_transports("one-throws 3", "rank 2, superstep 1: the mesh is tangled");
}

TEST(Standalone, FailureReachesRanksThatWaitInGroups) {
  expect_failure_on_both_transports("throws-in-a-grid",
                                    "rank 3, superstep 2: the tile is singular");
}

TEST(Standalone, FiveThousandSplitsLeakNothing) {
  const int most = test::ranks_for_many_mpi_calls(3);
  for (const auto& [ranks, setting] :
       {std::pair(most, "BSP_LEDGER=/dev/null"), {most, "BSP_SHARED_MEMORY=0"}, {1, ""}}) {
    const auto outcome = run_on(ranks, std::string(setting) + " failing-job five-thousand-splits");
    ASSERT_EQ(outcome.status, 0) << outcome;
    long pages = 0;
    long mappings = 0;
    long descriptors = 0;
    ASSERT_TRUE(std::istringstream(outcome.out) >> pages >> mappings >> descriptors);
    // The last few groups may not have been given back yet.
    EXPECT_LT(pages, 400);
    EXPECT_LT(mappings, 16);
    EXPECT_LT(descriptors, 4);
  }
}

TEST(Standalone, SpawnOnTooManyRanksIsRefused) {
  expect_failure(run_on(2, "failing-job no-mistake 3"), 1, "asks for 3 ranks, but can have 1 to 2");
}

TEST(Standalone, BadSettingIsNamed) {
  expect_failure(run_on(2, "BSP_SHARED_MEMORY=maybe failing-job no-mistake"), 1,
                 "BSP_SHARED_MEMORY is 'maybe'");
}

TEST(Standalone, LogPrintsOnEachRankAndLogOnceOnOne) {
  const auto outcome = run_on(3, "failing-job no-mistake");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(test::occurrences(outcome.out, "hello from "), 3);
  EXPECT_EQ(test::occurrences(outcome.out, "of 3\n"), 1);
}

TEST(Standalone, RunsWithoutALauncher) {
  EXPECT_EQ(test::run("failing-job no-mistake").out, "hello from 0\nof 1\n");
}

TEST(Recording, UnwritablePathIsRefusedBeforeTheBlockRuns) {
  const auto outcome = run_on(2, "BSP_LEDGER=/no/such/folder/run.jsonl failing-job no-mistake");
  expect_failure(outcome, 1, "/no/such/folder/run.jsonl: cannot write the ledger");
  EXPECT_EQ(outcome.out, "");
}

TEST(Recording, FullDiskGivesOneWarningAndTheRunFinishes) {
  const auto outcome = run_on(2, "BSP_LEDGER=/dev/full bsp-cg --poisson 200");
  expect_failure(outcome, 0, "No space left on device");
  EXPECT_THAT(outcome.out, HasSubstr("Converged"));
}

void expect_flat_memory(const std::string& program) {
  // The heap takes a few MiB more to settle. This is 2 bytes a superstep, far less than a record.
  constexpr long most_pages = 2048;
  const std::string job = " BSP_LEDGER=/dev/null failing-job " + program;
  for (const auto& outcome :
       {run_on(2, job), run_on(2, "BSP_SHARED_MEMORY=0" + job), test::run("BSP_RANKS=2" + job)}) {
    ASSERT_EQ(outcome.status, 0) << outcome;
    EXPECT_LT(std::stol(outcome.out), most_pages) << "pages gained after 100,000 supersteps";
  }
}

TEST(Recording, MemoryStaysFlatOverMillionsOfSupersteps) {
  expect_flat_memory("millions-of-supersteps");
}

TEST(Recording, MemoryStaysFlatOverMillionsOfSuperstepsOfAGroup) {
  expect_flat_memory("millions-in-a-group");
}

TEST(Recording, KilledJobLeavesTheSuperstepsOfItsGroups) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  const std::string job = " BSP_LEDGER=" + path + " failing-job killed-in-a-group";
  for (const std::string& command :
       {test::on_ranks(3, job), test::on_ranks(3, "BSP_SHARED_MEMORY=0" + job),
        "BSP_RANKS=3 BSP_WORKERS=3" + job}) {
    SCOPED_TRACE(command);
    EXPECT_NE(test::run(command).status, 0);
    const auto ledger = bsp::Ledger::load(path);
    EXPECT_TRUE(ledger.is_partial);
    EXPECT_GT(std::ranges::count(ledger.supersteps, "alone", &bsp::Superstep::label), 0);
    std::remove(path.c_str());
  }
}

TEST(Harness, FailureOnOneRankFailsTheRun) {
  const auto outcome = run_on(3, "failing-test --gtest_color=no");
  EXPECT_NE(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("[  FAILED  ] Harness.FailsOnTheLastRankOnly"));
  EXPECT_THAT(outcome.out, HasSubstr("failed on 1 of the ranks"));
  EXPECT_THAT(outcome.err, HasSubstr("rank 2: "));
}

}  // namespace
