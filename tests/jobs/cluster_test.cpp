#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/cost/ledger.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run;

std::string script(const std::string& name_and_arguments) {
  return test::source_file("scripts") + "/" + name_and_arguments;
}

json output_of(const std::string& command) {
  return test::json_of(run(command));
}

class Testbed : public testing::Test {
 protected:
  void SetUp() override {
    if (run(script("testbed --nodes 1 -- true")).status == 77) GTEST_SKIP() << "no namespaces here";
  }
};

TEST_F(Testbed, DealsRanksToHostsAndLeavesNothingBehind) {
  const std::string list = "ip netns; ip -brief link";
  const std::string before = run(list).out;
  const auto hosts = [](const std::string& options) {
    return run(script("testbed " + options) +
               " -- sh -c 'echo $OMPI_COMM_WORLD_RANK $(hostname)' | sort | cut -c 7 | xargs")
        .out;
  };
  EXPECT_EQ(hosts("--nodes 3,2,1"), "1 1 1 2 2 3\n");
  EXPECT_EQ(hosts("--nodes 3,2,1 --round-robin"), "1 2 3 1 2 1\n");
  EXPECT_EQ(run(script("testbed -- sh -c 'exit 5'")).status, 5);
  EXPECT_EQ(run(list).out, before);
}

TEST_F(Testbed, PassesSettingsAndLimitsTheRate) {
  const auto outcome = run("BSP_SHARED_MEMORY=0 " + script("testbed --rate 100mbit") +
                           " -- sh -c 'echo =$BSP_SHARED_MEMORY; tc qdisc show dev eth0'");
  EXPECT_EQ(test::occurrences(outcome.out, "=0\n"), 2) << outcome;
  EXPECT_EQ(test::occurrences(outcome.out, "rate 100Mbit"), 2) << outcome;
}

TEST_F(Testbed, ProbeMeasuresBothLinksOfUnevenNodes) {
  const json machine = output_of(script("testbed --nodes 3,1,1 -- bsp probe --seconds 0.1 --json"));
  EXPECT_EQ(machine["node"]["ranks"], 3);
  EXPECT_EQ(machine["inside"]["l"].size(), 2);
  EXPECT_EQ(machine["between"]["l"].size(), 2);
  EXPECT_GT(machine["between"]["node_bandwidth"], 0);
  EXPECT_TRUE(machine["between"].contains("further"));
  EXPECT_LE(machine["between"].at("background").get<double>(), 1);
}

TEST(Scripts, NameABadOption) {
  expect_failure(run(script("testbed --nodes 2,0 -- true")), 2, "--nodes needs ranks per host");
  expect_failure(run(script("testbed --nodes 2")), 2, "no command");
  expect_failure(run(script("simulate -- bsp-cg")), 2, "--ranks is missing");
}

class Simulation : public testing::Test {
 protected:
  void SetUp() override {
    if (run("test -e \"$BUILD_DIRECTORY/simulated/bsp-cg.so\"").status != 0)
      test::skip_for_lack_of("SimGrid, and a build with BSP_SIMULATE");
  }
};

TEST_F(Simulation, GivesTheBitsOfARealRunAndALedgerInSimulatedTime) {
  const test::Scratch scratch;
  const auto simulated = [&](const std::string& latency) {
    const json result = output_of(
        fmt::format("BSP_LEDGER={} ", scratch.path("run.jsonl")) +
        script("simulate --ranks 5 --latency " + latency + " -- bsp-cg --poisson 8 --json"));
    return std::pair(result, bsp::Ledger::load(scratch.path("run.jsonl")).p);
  };
  const auto [fast, p] = simulated("1us");
  EXPECT_EQ(p, 5);
  EXPECT_EQ(fast["relative_residual"],
            output_of(test::on_ranks(5, "bsp-cg --poisson 8 --json"))["relative_residual"]);
  EXPECT_NEAR(simulated("100us").first["seconds"].get<double>() / fast["seconds"].get<double>(),
              100, 10);
}

// Simulated time is the same in every run, so this is no timed test.
TEST_F(Simulation, MeetsTheGoalsOfSparseSuperstepsOnSixteenRanks) {
  const json cases =
      output_of(script("simulate --ranks 16 -- bsp-bench --only empty --only 'of a double' "
                       "--only ', 1 KiB' --batch 8 --rounds 3 --mpi-only --json"))["cases"];
  ASSERT_EQ(cases.size(), 4);
  for (const json& result : cases) EXPECT_LE(result["ratio"], result["goal"]) << result;
}

TEST_F(Simulation, AStartedHaloCostsWhatMpisDoesAndWaitsForNoLateStranger) {
  const json cases =
      output_of(script("simulate --ranks 27 -- bsp-bench --only '26 neigh' "
                       "--only late --batch 4 --rounds 1 --json"))["cases"];
  ASSERT_EQ(cases.size(), 3);
  EXPECT_LE(cases[0]["ratio"], 1.05);
  EXPECT_LE(cases[1]["ratio"], 1.05);
  EXPECT_GT(cases[2]["ratio"], 3) << "a barrier waits for each late rank";
}

TEST_F(Simulation, RanksThatLeaveABroadcastEarlyDoNotHoldUpTheOthers) {
  const test::Scratch scratch;
  const std::string ledger = scratch.path("run.jsonl");
  std::ignore =
      output_of("BSP_LEDGER=" + ledger + " " +
                script("simulate --ranks 64 --rate 10Gbps -- bsp-sort --size 1e6 --json"));
  // The links need 0.5 ms for the samples and the keys, and the ten barriers 0.25 ms.
  EXPECT_LT(output_of("bsp show --json " + ledger)["measured_seconds"].get<double>(), 1.1e-3);
}

TEST_F(Simulation, RunsAStencilThatTestsItsHalo) {
  EXPECT_LT(output_of(script(
                "simulate --ranks 16 -- bsp-heat --steps 4 --size 2400 --json"))["max_error"],
            1e-6);
}

TEST_F(Simulation, RunsGroupsAndNamesAnUnknownProgram) {
  EXPECT_EQ(output_of(script("simulate --ranks 9 -- bsp-matmul --size 30 --json"))["ranks"], 9);
  expect_failure(run(script("simulate --ranks 2 -- ls")), 2, "ls is not one of: bsp bsp-cg");
}

}  // namespace
