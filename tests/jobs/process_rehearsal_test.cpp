#include <csignal>

#include <gmock/gmock.h>

#include "support/recorded.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;

class ByProcesses : public test::Recorded {
 protected:
  /// Without a node, so that compute is taken as it was timed.
  [[nodiscard]] double compute_seconds_in(const std::string& input) const {
    std::ignore = scratch.write(
        "machine.json",
        R"({"format": "bsp-machine", "version": 1, "p": 8, "r": 1e9, "g": 1e-12, "l": 1e-12})");
    return result_of("bsp predict --machine machine.json " + input)["predicted_seconds"];
  }
  [[nodiscard]] std::string way_of(const std::string& command,
                                   const std::string& options = "--ranks 3") const {
    const test::Outcome outcome =
        in_folder("rm -rf d; bsp rehearse --json -o d " + options + " -- " + command);
    return test::json_of(outcome)["runs"][0]["way"];
  }
};

TEST_F(ByProcesses, AnMpiProgramGetsProcessesAndTheLedgerOfARealRun) {
  const test::Outcome outcome = in_folder("bsp rehearse --ranks 5 -o d -- mpi-job messages");
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("starts MPI itself"), HasSubstr("expect roughly")));
  const bsp::Ledger ledger = ledger_after(outcome, "d/p5.jsonl");
  EXPECT_TRUE(ledger.workers > 0 && !ledger.is_in_one_process());
  EXPECT_EQ(outline_of(ledger), outline_of(record(5, "mpi-job messages")));
  EXPECT_EQ(in_folder("ls -A d").out, "p5.jsonl\n");
}

TEST_F(ByProcesses, OneProcessIsChosenOnlyIfItGivesTheSameCounts) {
  EXPECT_EQ(way_of("bsp-heat --size 16 --steps 2"), "in-process");
  EXPECT_EQ(way_of("bsp-heat --size 16 --steps 2", "--ranks 3 --processes"), "processes");
  EXPECT_EQ(way_of("mixed-job global", "--ranks 3 --in-process"), "in-process");
  EXPECT_EQ(way_of("mixed-job global", "--ranks 20"), "processes");
  EXPECT_EQ(result_of("bsp show d/p20.jsonl")["W"], 1);
  for (const char* program :
       {"mixed-job embeds", "bsplib-rules order", "rehearsed-job syncs-in-openmp"})
    EXPECT_EQ(way_of(program, "--ranks 3 --workers 1"), "processes") << program;
  expect_failure(in_folder("bsp rehearse --ranks 2 --processes --in-process -o d -- true"), 2,
                 "exclude each other");
  expect_failure(in_folder("bsp rehearse --ranks 2 -o d -- mpirun -n 2 true"), 2,
                 "leave out mpirun");
}

TEST_F(ByProcesses, ABspProgramHasTheSameCountsEitherWay) {
  const auto counts = [&](const char* way) {
    std::ignore = rehearse(4, "bsp-cg --poisson 12", way);
    const json shown = result_of("bsp show d/p4.jsonl");
    // By processes, MPI_Finalize is a superstep too.
    return json{shown["supersteps"].get<int>() - (shown.contains("mpi_calls") ? 1 : 0), shown["W"],
                shown["H"], shown["volume"], shown["parameters"]};
  };
  EXPECT_EQ(counts("--processes"), counts("--in-process"));
}

TEST_F(ByProcesses, APipelineCostsItsStagesInARowAndThenItsBlocks) {
  // Each stage computes for 20 ms on each of 5 blocks.
  std::ignore = rehearse(8, "mpi-job pipeline 5");
  EXPECT_NEAR(compute_seconds_in("d/p8.jsonl"), 0.02 * (8 + 4), 0.05);
  EXPECT_THAT(in_folder("bsp show d/p8.jsonl").out,
              HasSubstr("Bound by ranks waiting for each other's turn"));
}

TEST_F(ByProcesses, AModelOfAPipelinePaysTheLatencyOnceForEachStage) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 3,5,8,16 -o d -- mpi-job empty-pipeline 50").status, 0);
  const auto latency_seconds = [&](int p) {
    const json prediction =
        result_of(fmt::format("bsp predict d -m infiniband-200g --ranks-per-node 1 --ranks {}", p));
    double seconds = 0;
    for (const json& row : prediction["labels"])
      seconds += row["collective"] == "barrier" ? 0 : row["latency_seconds"].get<double>();
    return seconds;
  };
  EXPECT_NEAR(latency_seconds(101) / latency_seconds(3), 50, 1);
}

TEST_F(ByProcesses, ARankWaitsOnlyForItsPartnersOfTheSameStep) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 4,6,8 -o d -- mpi-job trades-along-a-line").status, 0);
  for (const char* input : {"d/p8.jsonl", "d --ranks 8"})
    EXPECT_NEAR(compute_seconds_in(input), 0.1, 0.03) << input;
}

TEST_F(ByProcesses, EachRunReadsAllOfTheStandardInput) {
  std::ignore = scratch.write("program", "tail -n 1 >>seen; exec mpi-job solves");
  const std::string rehearsal =
      "bsp rehearse --ranks 1,2 --processes -o d -- sh program >/dev/null; cat seen; rm seen";
  ASSERT_EQ(in_folder("seq 7 >sizes").status, 0);
  // A file, a pipe that holds it all, a pipe that cannot, and a pipe whose writer is late.
  for (const auto& [input, last] : {std::pair("<sizes ", 7),
                                    {"seq 8 | ", 8},
                                    {"seq 30000 | ", 30000},
                                    {"(sleep 0.3; echo 9) | ", 9}})
    EXPECT_EQ(in_folder(input + rehearsal).out, fmt::format("{0}\n{0}\n", last)) << input;
  std::ignore = scratch.write("program", "head -n 1 >>seen; exec mpi-job solves");
  EXPECT_EQ(in_folder("{ read -r first; " + rehearsal + "; read -r next; echo $next; } <sizes").out,
            "2\n2\n2\n");
  EXPECT_EQ(
      in_folder(
          "seq 2 3 | while read -r p; do bsp rehearse --ranks $p -o e -- mpi-job solves; done")
          .out,
      "done\ndone\n");
}

TEST_F(ByProcesses, TheRootOfAShortBroadcastWaitsForNobody) {
  std::ignore = rehearse(2, "mpi-job sends-one-way");
  EXPECT_NEAR(compute_seconds_in("d/p2.jsonl"), 0.1, 0.04);
}

TEST_F(ByProcesses, PollingIsNotCompute) {
  for (const char* scenario : {"spins", "polls-and-sleeps"}) {
    const bsp::Ledger ledger = rehearse(3, std::string("mpi-job ") + scenario, "--workers 2");
    EXPECT_NEAR(compute_seconds_of(ledger, 0), 0.3, 0.06) << scenario;
    EXPECT_LT(compute_seconds_of(ledger, 1), 0.05) << scenario;
  }
}

TEST_F(ByProcesses, ShortWorkBetweenPollsIsCompute) {
  EXPECT_GT(compute_seconds_of(rehearse(2, "mpi-job works-between-polls", "--workers 1"), 0), 0.07);
}

TEST_F(ByProcesses, ReceivesFromAnyRankGetAWarningOnSeveralWorkers) {
  for (const int workers : {1, 2}) {
    std::ignore = rehearse(3, "mpi-job messages", fmt::format("--workers {}", workers));
    EXPECT_EQ(test::occurrences(in_folder("bsp predict d/p3.jsonl -m google-h3").err,
                                "receives from any rank"),
              workers - 1);
  }
}

TEST_F(ByProcesses, ARankThatWaitsOutsideMpiDoesNotStopTheOthers) {
  EXPECT_FALSE(rehearse(4, "mpi-job spins-on-shared-memory", "--workers 1").is_partial);
}

TEST_F(ByProcesses, OpenMpThreadsAreTimedByTheirOwnClocks) {
  const bsp::Ledger ledger = rehearse(3, "mpi-job openmp", "--threads 4");
  EXPECT_EQ(ledger.threads, 4);
  EXPECT_NEAR(compute_seconds_of(ledger, 0), 0.05 + (0.3 / 4), 0.03);
  EXPECT_NEAR(ledger.helper_seconds, 3 * 0.3 * 3 / 4, 0.1);
}

TEST_F(ByProcesses, TheMemoryThatComputeTouchesIsSampled) {
  const bsp::Ledger ledger = rehearse(2, "mpi-job streams");
  EXPECT_NEAR(ledger.supersteps.at(20).bytes, 16 << 20, 3 << 20);
  EXPECT_NEAR(ledger.working_set_bytes, 16 << 20, 3 << 20);
  EXPECT_NEAR(ledger.data_bytes, 16 << 20, 3 << 20);
}

TEST_F(ByProcesses, ASizeMayStandInAnInputFile) {
  std::ignore = scratch.write("case.in", "{n} ${n}\n");
  std::ignore = scratch.write(
      "program",
      R"(read -r size variable <"${1:-fixed.in}"; test "$variable" = '${n}' && exec mpi-job solves $size)");
  ASSERT_EQ(
      in_folder("bsp rehearse --ranks 2,3 --set n=10,20,40 -o d -- sh program case.in").status, 0);
  EXPECT_EQ(bsp::Ledger::load(scratch.path("d/p3-n20.jsonl")).supersteps.at(0).h, 20);
  EXPECT_EQ(result_of("bsp predict d -m google-h3 --ranks 3 --set n=1000")["labels"][0]["H"],
            10'000);

  const std::string fixed =
      "bsp rehearse --ranks 2 --set n=7 --input case.in=fixed.in -o e -- sh program";
  EXPECT_EQ(ledger_after(in_folder(fixed), "e/p2-n7.jsonl").supersteps.at(0).h, 7);
  EXPECT_EQ(in_folder("ls -A; cat case.in").out, "case.in\nd\ne\nprogram\n{n} ${n}\n");
  expect_failure(in_folder("echo mine >fixed.in; " + fixed), 2, "would replace it");
  EXPECT_EQ(test::read_file(scratch.path("fixed.in")), "mine\n");
  expect_failure(in_folder("bsp rehearse --ranks 2 --input case.in -o e -- sh program"), 2,
                 "--input TEMPLATE=THAT_NAME");
}

TEST_F(ByProcesses, TheAnswerNamesTheCostliestExchangesAndWhatOverlapWouldSave) {
  std::ignore = rehearse(4, "mpi-job streams");
  std::ignore = rehearse(2, "mpi-job streams");
  std::ignore = rehearse(3, "mpi-job streams");
  for (const char* input : {"show d/p4.jsonl", "report d -o page.html --nodes 4"}) {
    const json answer =
        result_of(fmt::format("bsp {} -m ethernet-10g --ranks-per-node 1", input))["answer"];
    EXPECT_THAT(answer.get<std::vector<std::string>>(),
                Contains(AllOf(HasSubstr("costliest exchanges: \"MPI_Allreduce in"),
                               HasSubstr("would save up to"))));
  }
}

TEST_F(ByProcesses, AFailureKeepsAPartialLedger) {
  expect_failure(in_folder("bsp rehearse --ranks 3 -o d -- mpi-job dies"), 1,
                 "its ledger is d/p3.partial");
  EXPECT_GE(bsp::Ledger::load(scratch.path("d/p3.partial")).supersteps.size(), 20);
  expect_failure(in_folder("bsp rehearse --ranks 30000 --processes -o d -- mpi-job solves"), 1,
                 "30000 processes");
}

TEST_F(ByProcesses, ASignalLeavesNoProcessBehind) {
  for (const int signal : {SIGINT, SIGKILL}) {
    // The pipe closes only once all have ended. Each rank notes its process, to be looked for then.
    const test::Outcome outcome = in_folder(fmt::format(
        R"(rm -rf d ranks; {{ env --default-signal bsp rehearse --ranks 3 --processes -o d -- sh -c 'echo $$ >>ranks; exec mpi-job shifts 2000000000' &
until ls d/*/*.trace/2 2>/dev/null; do sleep 0.05; done; kill -{} $!; }} | cat >/dev/null
wc -l <ranks; for process in $(cat ranks); do kill -0 $process && echo alive; done 2>/dev/null)",
        signal));
    EXPECT_EQ(outcome.out, "3\n") << outcome;
  }
}

}  // namespace
