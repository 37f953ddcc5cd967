#include <csignal>
#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/in_folder.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run;
using testing::HasSubstr;

TEST(Rehearsal, RunsBlocksInTurnAndNeverStartsMpi) {
  EXPECT_EQ(run("BSP_RANKS=300 rehearsed-job counts").out, "300 ranks, MPI 0\n2 ranks, MPI 0\n");
  EXPECT_EQ(run("BSP_RANKS=3 rehearsed-job chooses").out, "5 ranks, MPI 0\n");
}

TEST(Rehearsal, EachRankKeepsItsExceptionAndErrno) {
  const auto outcome = run("BSP_RANKS=12 BSP_WORKERS=1 rehearsed-job syncs-inside-catch");
  EXPECT_EQ(outcome.status, 0) << outcome;
}

TEST(Rehearsal, StackOverflowNamesTheSettingThatMendsIt) {
  expect_failure(run("BSP_RANKS=4 rehearsed-job overflows"), 1,
                 "rank 2 has overflowed its stack of 8192 KiB; raise BSP_STACK, as to 32M");
  EXPECT_EQ(run("BSP_RANKS=4 BSP_STACK=32M rehearsed-job overflows").out, "1\n");
}

TEST(Rehearsal, FailuresArePrintedOnce) {
  for (const std::string ranks : {"BSP_RANKS=4", "BSP_RANKS=40"}) {
    expect_failure(run(ranks + " failing-job one-throws"), 1,
                   "bsp: rank 2, superstep 1: the mesh is tangled");
    expect_failure(run(ranks + " failing-job one-throws 3"), 1, "the mesh is tangled");
    expect_failure(run(ranks + " failing-job throws-in-a-grid"), 1, "the tile is singular");
    expect_failure(run(ranks + " failing-job one-returns"), 1,
                   "this rank is in the end of the block");
    expect_failure(run(ranks + " rehearsed-job deadlocks"), 1, "deadlock");
  }
}

TEST(Rehearsal, WhatCannotBeRehearsedIsToldSo) {
  expect_failure(run("BSP_RANKS=2 rehearsed-job opens"), 1,
                 "calls Environment::open cannot run in one process");
  expect_failure(run("BSP_RANKS=2 rehearsed-job attaches"), 0,
                 "calls bsp::attach cannot run in one process");
  EXPECT_THAT(test::run_on(2, "BSP_RANKS=2 rehearsed-job counts").err,
              HasSubstr("a launcher has started 2"));
  expect_failure(run("BSP_RANKS=0 rehearsed-job counts"), 1, "BSP_RANKS is '0'");
  expect_failure(run("BSP_RANKS=2 BSP_WORKERS=two rehearsed-job counts"), 1,
                 "BSP_WORKERS is 'two'");
  expect_failure(run("BSP_RANKS=2 BSP_STACK=8 rehearsed-job counts"), 1, "BSP_STACK is '8'");
  expect_failure(run("BSP_RANKS=2 BSP_LEDGER=/no/such/run.jsonl rehearsed-job counts"), 1,
                 "cannot write the ledger");
}

TEST(Rehearsal, ARanksComputeTimeIsItsOwn) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  ASSERT_EQ(
      run("BSP_RANKS=4 BSP_WORKERS=1 BSP_LEDGER=" + path + " rehearsed-job one-is-slow").status, 0);
  const auto ledger = bsp::Ledger::load(path);
  EXPECT_TRUE(ledger.is_time_shared());
  EXPECT_GT(ledger.rates.value_or(bsp::Rates{}).r, 0);
  for (const bsp::RankTotals& totals : ledger.totals)
    EXPECT_EQ(totals.compute_seconds >= 0.39, totals.rank == 1 && totals.label == "nap")
        << totals.rank;
}

/// What does not depend on the clock: the printed result, and each superstep's w and h.
std::pair<json, std::vector<std::array<double, 3>>> essence(const std::string& command) {
  const test::Scratch scratch;
  const auto outcome =
      run(fmt::format("export BSP_LEDGER={}; {} --json", scratch.path("run.jsonl"), command));
  json result = json::parse(outcome.out);
  result.erase("seconds");
  std::vector<std::array<double, 3>> counts;
  for (const bsp::Superstep& step : bsp::Ledger::load(scratch.path("run.jsonl")).supersteps)
    counts.push_back({step.w, step.h, step.volume});
  return {result, counts};
}

TEST(Rehearsal, HasTheSameBitsAndCountsAsMpi) {
  for (const char* program :
       {"bsp-cg --poisson 20", "bsp-heat --size 50 --steps 9", "bsp-matmul --size 200",
        "bsp-sort --size 3e5", "bsp-graph pagerank --size 999"}) {
    EXPECT_EQ(essence(fmt::format("BSP_RANKS=10 {}", program)),
              essence(test::on_ranks(10, program)))
        << program;
  }
}

TEST(Rehearsal, FourThousandRanksFitInHalfAGibibyte) {
  const test::Scratch scratch;
  const std::string path = scratch.path("run.jsonl");
  ASSERT_EQ(run("BSP_RANKS=4096 BSP_LEDGER=" + path + " bsp-heat --size 64 --steps 100").status, 0);
  const auto ledger = bsp::Ledger::scan_records(path);
  EXPECT_GT(ledger.data_bytes, 0);
  EXPECT_LT(ledger.data_bytes * ledger.p, 400 << 20);
}

using Rehearse = test::InFolder;

TEST_F(Rehearse, FillsInRanksAndParametersAndShowsProgress) {
  const auto outcome = in_folder(
      "bsp rehearse --ranks 2,3 --set k=1,2e0 -o out --json -- bsp-heat --size {p}0 --steps {k}");
  EXPECT_THAT(outcome.err, HasSubstr("[4/4] 3 ranks: bsp-heat --size 30 --steps 2e0"));
  EXPECT_EQ(json::parse(outcome.out)["runs"].size(), 4);
  const auto ledger = bsp::Ledger::load(scratch.path("out/p3-k2e0.jsonl"));
  EXPECT_EQ(ledger.p, 3);
  EXPECT_EQ(ledger.parameters, (std::map<std::string, double>{{"k", 2}, {"n", 30}, {"steps", 2}}));
  EXPECT_FALSE(ledger.is_partial);
}

TEST_F(Rehearse, KeepsAnEarlierLedgerWhenARunFails) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 4 -o out -- failing-job no-mistake").status, 0);
  expect_failure(in_folder("bsp rehearse --ranks 4 -o out -- failing-job one-throws"), 1,
                 "on 4 ranks ended with status 1");
  EXPECT_FALSE(bsp::Ledger::load(scratch.path("out/p4.jsonl")).is_partial);
  expect_failure(in_folder("bsp rehearse --ranks 4 -o out -- no-such-program"), 1, "cannot be run");
  expect_failure(in_folder("bsp rehearse --ranks 4 -o out -- true"), 1, "wrote no ledger");
  expect_failure(in_folder("bsp rehearse --ranks 4 --set n=1 -o out -- true"), 2, "have no {n}");
  expect_failure(in_folder("bsp rehearse --ranks 4 -o out -- true {n}"), 1, "--set n=VALUES");
  expect_failure(in_folder("bsp rehearse --ranks 4,x -o out -- true"), 2,
                 "'x' is not a whole number");
}

TEST_F(Rehearse, NeverReplacesAWholeLedgerByACutOneOrAnotherFileByALedger) {
  const std::string command = "bsp rehearse --ranks 2,4 -o out -- bsp-heat --size 8";
  ASSERT_EQ(in_folder(command + "; cp out/p2.jsonl before").status, 0);
  expect_failure(in_folder("ulimit -f 4; " + command), 1, "left a ledger that is cut short");
  EXPECT_TRUE(bsp::Ledger::load(scratch.path("out/p2.partial")).is_partial);
  expect_failure(in_folder("echo notes >out/p4.jsonl; " + command), 2, "which is no ledger");
  EXPECT_EQ(in_folder("cmp before out/p2.jsonl && cat out/p4.jsonl").out, "notes\n");
  EXPECT_EQ(in_folder("rm out/p4.jsonl; " + command + " >/dev/null; ls -A out").out,
            "p2.jsonl\np4.jsonl\n");
}

TEST_F(Rehearse, TheBlockOnAllRanksGivesTheLedgerAndOthersAreKeptAside) {
  // As a program that sets up on one rank leaves them.
  std::ignore = scratch.write("program", R"(BSP_RANKS=1 bsp-sort --size 9
BSP_LEDGER=${BSP_LEDGER%.jsonl}.2.jsonl bsp-heat --size 8)");
  const json result =
      test::json_of(in_folder("bsp rehearse --in-process --ranks 16 -o d --json -- sh program"));
  EXPECT_EQ(bsp::Ledger::load(scratch.path("d/p16.jsonl")).p, 16);
  EXPECT_EQ(result["runs"][0]["other_ledgers"], json({"d/other-blocks/p16.2.jsonl"}));
  EXPECT_EQ(bsp::Ledger::load(scratch.path("d/other-blocks/p16.2.jsonl")).p, 1);

  ASSERT_EQ(in_folder("bsp rehearse --ranks 16 -o d -- rehearsed-job counts").status, 0);
  EXPECT_EQ(bsp::Ledger::load(scratch.path("d/other-blocks/p16.2.jsonl")).p, 2);
  ASSERT_EQ(in_folder("bsp rehearse --ranks 16 -o d -- bsp-sort --size 9").status, 0);
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path("d/other-blocks")));
}

TEST_F(Rehearse, AReusedFolderIsFittedOnlyIfItsRunsDifferInSizeAlone) {
  const auto fit_after = [&](const std::string& first, const std::string& second) {
    return in_folder(
        fmt::format("rm -rf d; bsp rehearse --ranks 2,3 -o d -- {} >/dev/null 2>&1; "
                    "bsp rehearse --ranks 4 -o d -- {} >/dev/null 2>&1; bsp fit d",
                    first, second));
  };
  expect_failure(fit_after("bsp-sort --size 99", "bsp-heat --size 99"), 1, "is a run of");
  expect_failure(fit_after("bsp-graph bfs --size 99", "bsp-graph wcc --size 99"), 1, "is a run of");
  expect_failure(in_folder("bsp report d -o page.html"), 1, "is a run of");
  expect_failure(fit_after("bsp-cg --poisson 9 --tol 0.1", "bsp-cg --poisson 9 --tol 0.01"), 1,
                 "is a run of");
  ASSERT_EQ(in_folder("mkdir new; cp $(command -v bsp-sort) new; echo >>new/bsp-sort").status, 0);
  expect_failure(fit_after("bsp-sort --size 99", "new/bsp-sort --size 99"), 1, "another build");
  ASSERT_EQ(
      in_folder("bsp rehearse --ranks 2,3 -o f -- env new/bsp-sort --size 9; echo >>new/bsp-sort")
          .status,
      0);
  expect_failure(in_folder("bsp rehearse --ranks 4 -o f -- env new/bsp-sort --size 9"), 0,
                 "another build");
  EXPECT_EQ(in_folder("mkdir e; mv d/p4.jsonl e; bsp fit d e").status, 0);
  EXPECT_EQ(fit_after("bsp-cg --poisson 9", "bsp-cg --poisson 12").status, 0);
  EXPECT_EQ(fit_after("bsp-heat --size {p}0 --steps 2", "bsp-heat --size 50 --steps 3").status, 0);
}

TEST_F(Rehearse, ASignalEndsTheProgramAndAllThatItStarted) {
  // The pipe closes once no process of the rehearsal is left.
  std::ignore = scratch.write("wrapper", R"(trap '' TERM INT HUP
bsp-heat --size 8 --steps 1e12 &
until grep -q step "$BSP_LEDGER" 2>/dev/null; do sleep 0.05; done
kill -$1 $(cat tool)
wait)");
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGKILL}) {
    const auto outcome = in_folder(
        fmt::format("{{ sh -c 'echo $$ >tool; exec env --default-signal bsp rehearse --ranks 2 "
                    "-o d{0} -- sh wrapper {0}'; echo $?; }} | cat",
                    signal));
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, fmt::format("{}\n", 128 + signal));
  }
  EXPECT_TRUE(bsp::Ledger::load(scratch.path("d15/p2.partial")).is_partial);
}

TEST_F(Rehearse, OutlivesAHangupUnderNohup) {
  std::ignore = scratch.write("wrapper", "kill -HUP $(cat tool); exec bsp-heat --size 8");
  const auto outcome =
      in_folder("sh -c 'echo $$ >tool; exec nohup bsp rehearse --ranks 2 -o d -- sh wrapper'");
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(bsp::Ledger::load(scratch.path("d/p2.jsonl")).is_partial);
}

TEST_F(Rehearse, WorksUnderALauncher) {
  const std::string command = "bsp rehearse --ranks 3 -o d -- bsp-heat --size 8";
  for (const std::string& launched :
       {"SLURM_STEP_NUM_TASKS=8 SLURM_NTASKS=8 SLURM_PROCID=0 PMI_SIZE=8 " + command,
        test::on_ranks(3, command)}) {
    const auto outcome = in_folder("rm -rf d; " + launched + " >/dev/null && ls -A d");
    EXPECT_EQ(outcome.out, "p3.jsonl\n") << outcome;
    EXPECT_FALSE(bsp::Ledger::load(scratch.path("d/p3.jsonl")).is_partial);
  }
}

TEST_F(Rehearse, RefusesWhatTheMachineCannotHold) {
  const auto too_many = in_folder("ulimit -v 4000000; bsp rehearse --ranks 2,1e7 -o d -- bsp-heat");
  EXPECT_NE(too_many.status, 0);
  EXPECT_THAT(too_many.err, testing::Not(HasSubstr("[1/2]")));
  expect_failure(
      in_folder(
          "bsp rehearse --ranks 4 --set n=1000,2000,1e7 -o d -- bsp-heat --steps 1 --size {n}"),
      1, "bsp-heat --steps 1 --size 1e7 on 4 ranks would need about");
  EXPECT_EQ(in_folder("ls d").out, "p4-n1000.jsonl\np4-n2000.jsonl\n");
}

TEST_F(Rehearse, NamesLackOfMemoryOnlyIfTheSystemKilledForIt) {
  expect_failure(in_folder("bsp rehearse --ranks 2 -o d -- sh -c 'kill -9 $$'"), 1,
                 "was ended by signal 9");
  // A file stands in for the kernel's count of such kills.
  const std::string mount =
      "echo oom_kill 7 >vmstat; unshare -rm sh -c 'mount --bind vmstat /proc/vmstat";
  if (in_folder(mount + "'").status != 0) GTEST_SKIP() << "cannot mount a file";
  std::ignore = scratch.write("program", "echo oom_kill 8 >vmstat; kill -9 $$");
  expect_failure(in_folder(mount + "; bsp rehearse --ranks 2 -o d -- sh program'"), 1,
                 "ran out of memory");
}

}  // namespace
