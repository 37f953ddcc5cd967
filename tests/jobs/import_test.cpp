#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/cost/gpu.hpp>
#include <bsp/cost/machine.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

class Importing : public testing::Test {
 protected:
  [[nodiscard]] test::Outcome import_with(const std::string& flags) const {
    return test::run(fmt::format("bsp machines import {} {}", benchmark, flags));
  }

  test::Scratch scratch;
  std::string benchmark = scratch.write("out.txt", "# OSU MPI Barrier Latency Test\n 40.00\n");
};

TEST_F(Importing, WritesAMachineWhosePredictionsSayWhatWasAssumed) {
  const std::string path = scratch.path("mine.json");
  const auto imported =
      import_with("--nodes 4 --ranks-per-node 2 --memory 2GiB --source here -o " + path);
  ASSERT_EQ(imported.status, 0) << imported;
  EXPECT_THAT(imported.out, testing::HasSubstr("Assumed network bandwidth"));
  EXPECT_THAT(imported.out, testing::HasSubstr("Barrier, 2 ranks a node: 40.0 us on 4 nodes"));
  const bsp::Machine machine = bsp::Machine::load(path);
  EXPECT_EQ(machine.name, "mine");
  EXPECT_EQ(machine.source, "here");
  EXPECT_EQ(machine.node.value_or(bsp::Node{}).memory_bytes, 0x1p31);

  const std::string ledger = scratch.write(
      "run.jsonl",
      "{\"format\": \"bsp-ledger\", \"version\": 1, \"p\": 8}\n{\"w\": 0, \"h\": 0}\n");
  const auto predicted = test::run(fmt::format("bsp predict {} --machine {} --json", ledger, path));
  EXPECT_NEAR(nlohmann::json::parse(predicted.out).at("predicted_seconds"), 40e-6, 1e-9);
  EXPECT_THAT(predicted.err, testing::HasSubstr("assumed"));
}

TEST_F(Importing, AsksForTheNodesAndKeepsItsInput) {
  test::expect_failure(import_with(""), 2, "Give --nodes N");
  EXPECT_EQ(import_with("--nodes 4 -o " + benchmark).status, 2);
  EXPECT_THAT(test::read_file(benchmark), testing::StartsWith("# OSU"));
}

TEST_F(Importing, WritesAGpuFileAloneOrBesideTheMachine) {
  const std::string card = scratch.write(
      "card.txt",
      "Using CUDA device Tesla T4\nFunction MBytes/sec Min (sec)\nTriad 250000.0 0.1 0.1 0.1\n");
  const std::string path = scratch.path("mine.json");
  const auto alone = test::run(fmt::format("bsp machines import {} -o {}", card, path));
  ASSERT_EQ(alone.status, 0) << alone;
  EXPECT_THAT(alone.out, testing::HasSubstr("Assumed the host's link: as on the t4"));
  EXPECT_THAT(test::run("bsp gpu --gpu " + path).out, testing::HasSubstr("memory 250 GB/s"));

  const std::string folder = scratch.path("");
  const auto both = test::run(fmt::format("bsp machines import {} --nodes 4 -o {}", folder, path));
  ASSERT_EQ(both.status, 0) << both;
  EXPECT_THAT(both.err, testing::HasSubstr("mine.gpu.json"));
  EXPECT_TRUE(bsp::Machine::load(path).between);
  EXPECT_EQ(bsp::Gpu::find(scratch.path("mine.gpu.json")).bandwidth, 250e9);

  EXPECT_THAT(import_with(card + " --nodes 4 --json").err, testing::HasSubstr("--gpu-output"));
  test::expect_failure(import_with("--nodes 4 --gpu v100"), 2, "BabelStream");
  EXPECT_EQ(test::run(fmt::format("bsp machines import {} --nodes 4 -o {}", folder, card)).status,
            2);
}

}  // namespace
