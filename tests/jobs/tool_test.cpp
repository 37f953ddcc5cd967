#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/core/version.hpp>
#include <bsp/cost/machine.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run;
using test::run_on;
using testing::HasSubstr;

class Tool : public testing::Test {
 protected:
  [[nodiscard]] test::Outcome predict(const std::string& flags) const {
    return run(fmt::format("bsp predict {} {}", ledger, flags));
  }
  [[nodiscard]] double predicted(const std::string& flags) const {
    return json::parse(predict(flags + " --json").out).at("predicted_seconds");
  }

  test::Scratch scratch;
  std::string ledger = scratch.write("run.jsonl", R"({"format": "bsp-ledger", "version": 1, "p": 4}
{"step": 0, "label": "local dot", "w": 500000, "h": 3}
{"step": 1, "w": 4, "h": 0}
)");
  std::string machine = scratch.write(
      "machine.json",
      R"({"format": "bsp-machine", "version": 1, "name": "example", "p": 4, "r": 1e9, "g": 2e-9, "l": 1e-6})");
};

TEST_F(Tool, PredictsTheSmallestFiles) {
  const json result = json::parse(predict("--json --model classic --machine " + machine).out);
  EXPECT_EQ(result.at("model"), "classic");
  EXPECT_EQ(result.at("p"), 4);
  EXPECT_EQ(result.at("supersteps"), 2);
  EXPECT_EQ(result.at("W"), 500004);
  EXPECT_EQ(result.at("H"), 3);
  EXPECT_DOUBLE_EQ(result.at("predicted_seconds"), 5.0201e-4);
  EXPECT_DOUBLE_EQ(result.at("compute_seconds"), 5.00004e-4);
  EXPECT_DOUBLE_EQ(result.at("communication_seconds"), 6e-9);
  EXPECT_DOUBLE_EQ(result.at("latency_seconds"), 2e-6);
  EXPECT_FALSE(result.contains("measured_seconds"));
}

TEST_F(Tool, FlagsStandForAMachineOrOverrideIt) {
  EXPECT_DOUBLE_EQ(predicted("--r 1Gflop/s --g 2flops --l 1us"), 5.0201e-4);
  EXPECT_DOUBLE_EQ(predicted("--l 1ms --machine " + machine), 2.50001e-3);
}

TEST_F(Tool, ExplainWritesOutTheSums) {
  EXPECT_THAT(predict("--explain --machine " + machine).out,
              HasSubstr("500004 / 1e+09 + 2e-09 * 3 + 1e-06 * 2"));
}

TEST_F(Tool, WrongUsageHasStatus2) {
  expect_failure(run("bsp"), 2, "bsp [OPTIONS] [SUBCOMMAND]");
  expect_failure(run("bsp frobnicate"), 2, "frobnicate");
  expect_failure(run("bsp show"), 2, "LEDGER is required");
  expect_failure(predict("--r 1e9"), 2, "needs --machine");
  expect_failure(predict("--r 1e9 --g 1 --l 3parsecs"), 2, "--l: '3parsecs' has an unknown unit");
  EXPECT_EQ(run("bsp --help").status, 0);
}

TEST_F(Tool, BadFilesHaveStatus1) {
  expect_failure(run("bsp show missing.jsonl"), 1, "missing.jsonl: cannot read");
  expect_failure(predict("--machine " + ledger), 1, "this is a ledger");
  expect_failure(run("bsp show " + machine), 1, "machine.json:1: \"format\" is 'bsp-machine'");
  expect_failure(run("bsp show " + ledger + " >/dev/full"), 1, "standard output");
}

TEST_F(Tool, ProbesRecordsShowsAndPredicts) {
  const auto probe = run_on(2, "bsp probe --seconds 0.5 -o " + machine);
  ASSERT_EQ(probe.status, 0) << probe;
  EXPECT_THAT(probe.err, HasSubstr("... done"));
  const auto measured = bsp::Machine::load(machine);
  const auto record = measured.probe.value_or(bsp::ProbeRecord{});
  EXPECT_EQ(measured.p, 2);
  EXPECT_GT(measured.g, 0);
  EXPECT_LT(record.g.low, measured.g);
  EXPECT_GT(record.l.high, measured.l);
  EXPECT_GT(record.points.size(), 10);
  EXPECT_TRUE(measured.node && measured.inside && !measured.between);
  EXPECT_THAT(measured.warnings, testing::IsEmpty());
  EXPECT_THAT(probe.out, HasSubstr("Not measured: the network"));

  ASSERT_EQ(run_on(2, "BSP_LEDGER=" + ledger + " bsp-cg --poisson 16").status, 0);
  const json shown = json::parse(run("bsp show --json " + ledger).out);
  const json priced = json::parse(predict("--json --machine " + machine).out);
  EXPECT_EQ(shown.at("parameters").at("n"), 256);
  EXPECT_EQ(priced.at("W"), shown.at("W"));
  EXPECT_EQ(priced.at("measured_seconds"), shown.at("measured_seconds"));
  EXPECT_EQ(priced.at("model"), "refined");
  EXPECT_EQ(priced.at("classic_seconds"), predicted("--model classic --machine " + machine));
  EXPECT_EQ(priced.at("w_source"), "declared");
  EXPECT_THAT(run("bsp show " + ledger).out, HasSubstr("solve/halo"));
  EXPECT_THAT(predict("--machine " + machine).out, testing::ContainsRegex("predicted +measured"));
}

TEST_F(Tool, ProbeRefusesABadPathBeforeMeasuring) {
  const auto outcome = run_on(2, "bsp probe -o /no/such/folder/m.json");
  expect_failure(outcome, 1, "cannot write");
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("Measuring")));
}

TEST(Bench, RunsEveryCaseWithCorrectData) {
  const auto outcome = run_on(2, "bsp-bench --batch 1 --rounds 1 --json");
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto cases = nlohmann::json::parse(outcome.out)["cases"];
  EXPECT_EQ(cases.size(), test::has_hdf5() ? 103 : 99);
  for (const auto& result : cases) {
    EXPECT_DOUBLE_EQ(result["ratio"], result["bsp_seconds"].get<double>() /
                                          result["baseline_seconds"].get<double>());
  }
  EXPECT_EQ(cases[0]["goal"], 0.6);
  EXPECT_TRUE(cases[0].contains("one_sided_seconds"));
  EXPECT_EQ(cases[0].contains("boost_seconds"),
            bsp::features().find("Boost.MPI") != std::string::npos);
}

TEST(Bench, PrintsTheChosenCasesOnAnyNumberOfRanks) {
  const auto outcome =
      run_on(3, "bsp-bench --batch 1 --rounds 1 --only patterns --only 65,536 --only 64");
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("get_indexed"), HasSubstr("halo"),
                                          HasSubstr("bsp-cg"), Not(HasSubstr("sample sort"))));
  test::expect_failure(run_on(1, "bsp-bench --only empty --only nothing"), 1,
                       "no case has 'nothing'");
}

}  // namespace
