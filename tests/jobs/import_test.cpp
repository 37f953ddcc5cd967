#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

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

}  // namespace
