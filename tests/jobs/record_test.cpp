#include <map>
#include <sstream>

#include <gmock/gmock.h>

#include "support/recorded.hpp"

namespace {

using test::expect_failure;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

using Record = test::Recorded;

/// The messages and the bytes from each rank to each other, outside collectives.
using Pairs = std::map<std::pair<int, int>, std::pair<double, double>>;

Pairs pairs_in(const bsp::Ledger& ledger) {
  Pairs pairs;
  for (const bsp::RankTotals& totals : ledger.totals) {
    if (totals.requests == 0) continue;
    for (const bsp::Traffic& traffic : totals.traffic) {
      auto& [messages, bytes] = pairs[{totals.rank, traffic.to}];
      messages += traffic.messages;
      bytes += traffic.bytes;
    }
  }
  return pairs;
}

TEST_F(Record, NamesSuperstepsByCallFunctionAndLineAndLeavesOnlyTheLedger) {
  const test::Outcome outcome = try_to_record(3, "mpi-job solves 40");
  EXPECT_EQ(outcome.out + outcome.err, "done\n");
  const bsp::Ledger ledger = ledger_after(outcome, "run.jsonl");
  ASSERT_EQ(ledger.supersteps.size(), 21);
  EXPECT_FALSE(ledger.is_partial);
  EXPECT_EQ(ledger.program, "mpi-job");
  const bsp::Superstep& shift = ledger.supersteps[0];
  EXPECT_EQ(shift.label, "MPI_Sendrecv_replace in mpi_job::shift");
  EXPECT_THAT(shift.source, StartsWith("patterns.cpp:"));
  EXPECT_TRUE(shift.is_among_neighbours);
  EXPECT_EQ(std::pair(shift.h, shift.volume), std::pair(40.0, 120.0));
  EXPECT_EQ(ledger.supersteps[1].collective, "all_reduce");
  EXPECT_EQ(in_folder("ls -A").out, "run.jsonl\n");
  for (const char* command : {"show", "predict -m google-h3", "report -o page.html",
                              "diff run.jsonl", "export --format perfetto -o t.json"})
    EXPECT_EQ(in_folder(fmt::format("bsp {} run.jsonl", command)).status, 0) << command;
}

TEST_F(Record, CountsEveryKindOfMessageOnce) {
  const bsp::Ledger ledger = record(3, "mpi-job messages");
  const std::pair<double, double> each{7, 144};
  EXPECT_EQ(pairs_in(ledger), (Pairs{{{0, 1}, each}, {{1, 2}, each}, {{2, 0}, each}}));
  // Had a receive been matched wrongly, its send would stand in a step of another name.
  EXPECT_THAT(outline_of(ledger),
              ElementsAre("MPI_Comm_split h=0", "MPI_Waitsome h=1", "MPI_Sendrecv h=2",
                          "MPI_Mprobe h=3", "MPI_Testall h=4", "MPI_Testall h=4", "MPI_Testall h=4",
                          "MPI_Comm_dup h=0", "MPI_Sendrecv h=0", "MPI_Finalize h=0"));
}

TEST_F(Record, AgreesWithOpenMpisOwnMonitoring) {
  if (test::run("ompi_info | grep -q 'pml: monitoring'").status != 0)
    GTEST_SKIP() << "this MPI does not monitor its messages";
  // The monitor misses persistent sends, so this scenario has none.
  const bsp::Ledger ledger = ledger_after(
      in_folder("export OMPI_MCA_pml=ob1,monitoring OMPI_MCA_pml_monitoring_enable=2 "
                "OMPI_MCA_pml_monitoring_enable_output=3 OMPI_MCA_pml_monitoring_filename=seen; " +
                test::on_ranks(4, "bsp record -o run.jsonl -- mpi-job relies-on-buffering")),
      "run.jsonl");
  std::istringstream lines(in_folder("awk '$1 == \"E\" { print $2, $3, $6, $4 }' seen.*.prof").out);
  Pairs seen;
  for (std::pair<int, int> ends; lines >> ends.first >> ends.second;)
    lines >> seen[ends].first >> seen[ends].second;
  EXPECT_EQ(seen.size(), 4);
  EXPECT_EQ(pairs_in(ledger), seen);
}

TEST_F(Record, CountsCollectivesAsBspsOwnAreCounted) {
  const bsp::Ledger ledger = record(4, "mpi-job collectives");
  EXPECT_THAT(outline_of(ledger),
              ElementsAre("MPI_Bcast h=15", "MPI_Reduce h=18", "MPI_Allreduce h=3072",
                          "MPI_Allreduce h=3072", "MPI_Exscan h=3", "MPI_Gatherv h=9",
                          "MPI_Scatter h=21", "MPI_Allgather h=24", "MPI_Alltoallv h=12",
                          "MPI_Reduce_scatter_block h=27", "MPI_Wait h=30", "MPI_Cart_create h=0",
                          "MPI_Neighbor_alltoall h=22", "MPI_Cart_sub h=0", "MPI_Allreduce h=12",
                          "MPI_Allreduce h=12", "MPI_Finalize h=0"));
  EXPECT_EQ(ledger.supersteps.at(10).collective, "all_to_all");
  EXPECT_TRUE(ledger.supersteps.at(10).overlap);
  EXPECT_THAT((std::vector{ledger.supersteps.at(14).group, ledger.supersteps.at(15).group}),
              testing::UnorderedElementsAre(std::vector{0, 2}, std::vector{1, 3}));
}

TEST_F(Record, GivesEachOneSidedEpochItsData) {
  EXPECT_THAT(
      outline_of(record(3, "mpi-job windows")),
      ElementsAre("MPI_Win_allocate h=0", "MPI_Win_fence h=0", "MPI_Win_fence h=3",
                  "MPI_Win_wait h=5", "MPI_Barrier h=0", "MPI_Win_unlock h=7", "MPI_Finalize h=0"));
}

TEST_F(Record, NamesTheCallsThatItDoesNotPrice) {
  EXPECT_THAT(outline_of(record(2, "mpi-job unpriced")),
              ElementsAre("MPI_Sendrecv_replace h=2", "MPI_Finalize h=0"));
  EXPECT_THAT(in_folder("bsp predict run.jsonl -m google-h3").err,
              AllOf(HasSubstr("not priced"), HasSubstr("2 x MPI_File_write_at_all"),
                    HasSubstr("2 x MPI_Intercomm_create"), HasSubstr("2 x MPI_Barrier"),
                    HasSubstr("2 x MPI_Send,"), HasSubstr("flops are unknown")));
  EXPECT_THAT(in_folder("bsp show run.jsonl").out,
              testing::ContainsRegex("MPI_File_open +2 .* 2\n"));
  EXPECT_EQ(test::read_file(scratch.path("data")), "xx");
}

TEST_F(Record, FindsSuperstepsWhereOnlyBufferingLetsTheProgramGoOn) {
  EXPECT_THAT(outline_of(record(3, "mpi-job relies-on-buffering")),
              AllOf(Contains("MPI_Send h=1"), Contains("MPI_Barrier h=0"), Contains("MPI_Recv h=1"),
                    Contains("MPI_Finalize h=0")));
}

TEST_F(Record, NotesComputeBetweenASendAndItsWait) {
  const bsp::Superstep step = record(2, "mpi-job overlaps").supersteps.at(0);
  EXPECT_GT(step.overlap.value_or(bsp::Overlap{}).compute_seconds, 0.015);
}

TEST_F(Record, TakesPhasesAndRegionsFromPcontrol) {
  const bsp::Ledger ledger = record(2, "mpi-job names-regions");
  EXPECT_EQ(ledger.supersteps.at(0).phase, "force");
  EXPECT_EQ(ledger.supersteps.at(1).phase, "MPI_Pcontrol(0)");
  EXPECT_GT(ledger.regions.at(0).compute_seconds, 0.008);
}

TEST_F(Record, CountsTheCallsOfThreadsThatMakeThemAtOnce) {
  EXPECT_EQ(pairs_in(record(2, "mpi-job threads-call-at-once")),
            (Pairs{{{0, 1}, {150, 1200}}, {{1, 0}, {150, 1200}}}));
}

TEST_F(Record, SeesAllThreeFortranBindings) {
  if (test::run(test::fortran_compiler() + " --version").status != 0) {
    test::skip_for_lack_of("mpifort");
    return;
  }
  for (const int binding : {1, 2, 3}) {
    SCOPED_TRACE(binding);
    ASSERT_EQ(in_folder(fmt::format("{} -g -DBINDING={} {} -o ring", test::fortran_compiler(),
                                    binding, test::source_file("tests/mpi/ring.F90")))
                  .status,
              0);
    const test::Outcome outcome = try_to_record(3, "./ring");
    EXPECT_EQ(outcome.out, "3\n");
    const bsp::Ledger ledger = ledger_after(outcome, "run.jsonl");
    EXPECT_THAT(outline_of(ledger),
                ElementsAre("MPI_Waitany h=6", "MPI_Allreduce h=4", "MPI_Finalize h=0"));
    EXPECT_THAT(ledger.supersteps.at(1).label, EndsWith(" in ring_steps::shift"));
  }
}

TEST_F(Record, AHostsCallsAndBspsSuperstepsAreEachCountedOnce) {
  const bsp::Ledger ledger = record(4, "mixed-job embeds");
  const std::vector<std::string> outline = outline_of(ledger);
  for (const char* step :
       {"shift h=5", "near h=3", "MPI_Barrier h=0", "MPI_Allreduce h=3", "end h=0"})
    EXPECT_THAT(outline, Contains(step).Times(2));
  const auto shift = std::ranges::find(ledger.supersteps, "shift", &bsp::Superstep::label);
  ASSERT_NE(shift, ledger.supersteps.end());
  EXPECT_EQ(shift->group, (std::vector{1, 2, 3}));
  EXPECT_EQ(shift->w, 100);
  EXPECT_EQ(ledger.parameters.at("n"), 5);
  const std::pair<double, double> each{4, 128};
  EXPECT_EQ(pairs_in(ledger), (Pairs{{{3, 2}, each}, {{2, 1}, each}, {{1, 3}, each}}));
  std::vector<std::string> calls;
  std::ranges::transform(ledger.mpi_calls, std::back_inserter(calls), &bsp::MpiCall::name);
  EXPECT_THAT(calls, testing::UnorderedElementsAre("MPI_Finalize", "MPI_Barrier", "MPI_Allreduce",
                                                   "MPI_Comm_split"));
  EXPECT_EQ(in_folder("ls -A").out, "run.jsonl\n");
}

TEST_F(Record, ALinkedHostRecordsOnlyWithTheVariable) {
  EXPECT_EQ(in_folder(test::on_ranks(2, "mpi-job-linked solves") + "; ls -A").out, "done\n");
  EXPECT_EQ(ledger_after(in_folder(test::on_ranks(2, "BSP_LEDGER=own.jsonl mpi-job-linked solves")),
                         "own.jsonl")
                .supersteps.size(),
            21);
  expect_failure(in_folder("BSP_LEDGER=/dev/null mpi-job-linked solves"), 1,
                 "must be a plain file");
}

TEST_F(Record, ACrashLeavesTheLedgerSoFarAndKeepsAnEarlierWholeOne) {
  // The pipe closes once the assembler has ended too.
  const std::string crash = test::on_ranks(3, "bsp record -o run.jsonl -- mpi-job dies") +
                            " 2>&1 | cat; while test -d run.jsonl.trace; do sleep 0.05; done";
  ASSERT_EQ(in_folder(crash).status, 0);
  const bsp::Ledger ledger = bsp::Ledger::load(scratch.path("run.jsonl"));
  EXPECT_TRUE(ledger.is_partial);
  EXPECT_THAT(outline_of(ledger), Contains("MPI_Allreduce h=2").Times(10));
  EXPECT_FALSE(record(2, "mpi-job solves").is_partial);
  ASSERT_EQ(in_folder(crash).status, 0);
  EXPECT_EQ(bsp::Ledger::load(scratch.path("run.jsonl")).p, 2);
}

TEST_F(Record, TracesThatAJobHasLeftCanBeFinished) {
  // In a rehearsal the ranks leave the assembling to the tool.
  ASSERT_EQ(
      in_folder(test::on_ranks(1, "BSP_TURNS=1 bsp record -o run.jsonl -- mpi-job solves")).status,
      0);
  EXPECT_EQ(
      ledger_after(in_folder("bsp record --finish -o run.jsonl"), "run.jsonl").supersteps.size(),
      11);
  expect_failure(in_folder("bsp record --finish -o run.jsonl"), 1, "holds no trace");
}

TEST_F(Record, MemoryDoesNotGrowWithTheLengthOfTheRun) {
  const auto peak_bytes = [&](int round_count) {
    EXPECT_EQ(try_to_record(2, fmt::format("mpi-job shifts {}", round_count)).status, 0);
    return bsp::Ledger::scan_records(scratch.path("run.jsonl")).peak_memory_bytes;
  };
  // The longer trace has 8 MB.
  EXPECT_LT(peak_bytes(100'000) - peak_bytes(5'000), 2 << 20);
}

TEST_F(Record, AFullDiskEndsTheLedgerAndNotTheProgram) {
  const std::string mount =
      "mkdir -p small; unshare -rm sh -c 'mount -t tmpfs -o size=2m none small";
  if (in_folder(mount + "'").status != 0) GTEST_SKIP() << "cannot mount a file system";
  const test::Outcome outcome =
      in_folder(mount + "; " +
                test::on_ranks(2, "bsp record -o small/run.jsonl -- mpi-job shifts 40000") + "'");
  EXPECT_EQ(outcome.out, "done\n") << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device; the program goes on"));
}

TEST_F(Record, WhatCannotBeRecordedGetsAMessageThatSaysWhatToDo) {
  std::ignore = scratch.write(
      "own.c", "int MPI_Init(void) { return 0; } int main(void) { return MPI_Init(); }");
  std::ignore = scratch.write(
      "other.c", "int MPI_Init(void) { return 0; } void PMPI_Get_library_version(void) {}");
  std::ignore =
      scratch.write("user.c", "int MPI_Init(void); int main(void) { return MPI_Init(); }");
  ASSERT_EQ(in_folder("cc -static own.c -o static && cc own.c -o built-in && cc -shared -fPIC "
                      "other.c -o libother.so && "
                      "cc user.c ./libother.so -o foreign")
                .status,
            0);
  const auto record_alone = [&](const std::string& words) {
    return in_folder("bsp record " + words);
  };
  expect_failure(record_alone("-o l -- ./static"), 1, "is linked statically");
  expect_failure(record_alone("-o l -- ./built-in"), 1, "link it to MPI's shared library");
  expect_failure(record_alone("-o l -- ./foreign"), 1, "build bsp with the program's MPI");
  expect_failure(record_alone("-o l -- true"), 0, "nothing was recorded");
  expect_failure(record_alone("-o l -- no-such-program"), 1, "cannot be run");
  expect_failure(record_alone("-o l -- mpirun -n 2 true"), 2, "the launcher comes first");
  expect_failure(record_alone("-o own.c -- mpi-job solves"), 2, "no ledger");
  expect_failure(record_alone("-o no/folder -- mpi-job solves"), 1, "no/folder");
  expect_failure(in_folder("bsp rehearse --ranks 2 -o d -- ./static"), 1, "is linked statically");
}

}  // namespace
