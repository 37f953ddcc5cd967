#include <gmock/gmock.h>

#include <bsp/core/version.hpp>
#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using test::occurrences;
using test::run_on;
using testing::ContainsRegex;
using testing::HasSubstr;

std::string job_output(int ranks, const std::string& command) {
  const auto outcome = run_on(ranks, command);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  return outcome.out;
}

TEST(Embedding, LeavesTheHostsMpiErrorHandlersAndSignalsAlone) {
  EXPECT_EQ(occurrences(job_output(2, "host-job leaves-handlers-alone"), "untouched"), 2);
}

TEST(Embedding, ObjectsThatOutliveMpiDieQuietly) {
  EXPECT_EQ(occurrences(job_output(2, "host-job outlives-mpi"), "cannot run after MPI_Finalize"),
            2);
}

TEST(Embedding, APutThatGoesWithItsContextIsNamed) {
  test::expect_failure(test::run_on(2, "host-job drops-a-put-with-its-context"), 0,
                       "rank 1, superstep 0: the Context is destroyed before a sync");
}

TEST(Embedding, ALedgerThatFinalizeCannotCompleteGetsAWarning) {
  const auto outcome = test::run_on(2, "BSP_LEDGER=/dev/null host-job outlives-mpi");
  test::expect_failure(outcome, 0, "Context::close would lose the requests");
  EXPECT_EQ(occurrences(outcome.out, "cannot run after MPI_Finalize"), 2);
}

TEST(Embedding, OpenMpWorksInAComputePhase) {
  EXPECT_EQ(job_output(2, "OMP_WAIT_POLICY=passive host-job computes-with-openmp"), "last 19980\n");
}

TEST(Embedding, DisjointCommunicatorsKeepEachOthersLedgers) {
  const test::Scratch scratch;
  job_output(4, "BSP_LEDGER=" + scratch.path("run.jsonl") + " host-job halves-record-in-turn");
  EXPECT_EQ(bsp::Ledger::load(scratch.path("run.jsonl")).supersteps.at(0).label, "0");
  EXPECT_EQ(bsp::Ledger::load(scratch.path("run.2.jsonl")).supersteps.at(0).label, "1");
}

TEST(Embedding, OnlyATimeoutEndsTheHost) {
  EXPECT_EQ(occurrences(job_output(2, "host-job survives-a-slow-failure"), "caught"), 2);
  const auto outcome = run_on(3, "BSP_TIMEOUT=0.5 host-job one-is-stuck");
  test::expect_failure(outcome, 1, "bsp: timeout");
  EXPECT_THAT(outcome.err, ContainsRegex("ranks 0, 2 wait in sync .\"meet\".*missing: rank 1"));
}

TEST(Embedding, TheBoostMpiExampleKeepsItsHeat) {
  if (bsp::features().find("Boost.MPI") == std::string::npos) {
    test::skip_for_lack_of("Boost.MPI");
    return;
  }
  const std::string alone = job_output(1, "example-embedded_solver");
  EXPECT_THAT(alone, HasSubstr("step 20: heat 20, peak "));
  EXPECT_EQ(job_output(3, "example-embedded_solver"), alone);
}

TEST(Version, NamesTheMpiAndTheFeatures) {
  EXPECT_THAT(test::run("bsp --version").out,
              ContainsRegex("^bsp [0-9.]+\nMPI: (Open MPI|MPICH).*[0-9].*\nFeatures: .*BSPlib"));
}

}  // namespace
