#include <gmock/gmock.h>

#include <bsp/bsp.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/prediction.hpp>

#include "support/files.hpp"

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// The files there are as a release wrote them. They never change; a new version gets a new folder.
std::string fixture(const std::string& name) {
  return test::source_file("tests/fixtures/version-1/" + name);
}

TEST(Version1, LedgerOpensWhole) {
  const bsp::Ledger ledger = bsp::Ledger::load(fixture("ledger.jsonl"));
  EXPECT_FALSE(ledger.is_partial);
  EXPECT_EQ(ledger.p, 2);
  EXPECT_EQ(ledger.parameters.at("n"), 8);
  EXPECT_EQ(ledger.totals.size(), 10);
  EXPECT_EQ(ledger.timeline.size(), 12);
  EXPECT_TRUE(ledger.rates.has_value());
  ASSERT_EQ(ledger.supersteps.size(), 6);
  const bsp::Superstep& step = ledger.supersteps[2];
  EXPECT_EQ(step.phase + "/" + step.label, "diffuse/halo");
  EXPECT_EQ(step.w, 6 * 4 * 8);
  EXPECT_EQ(step.h, 8);
  EXPECT_TRUE(step.timing.has_value());
}

TEST(Version1, LedgerKeepsItsGpuWork) {
  const bsp::Ledger ledger = bsp::Ledger::load(fixture("ledger.gpu.jsonl"));
  const auto gpu =
      bsp::predict(ledger, {.r = 1e9}, {.gpu = bsp::Gpu::find(fixture("gpu.json"))}).gpu;
  EXPECT_EQ(gpu.value_or(bsp::GpuPrediction()).flops, 2 * 6 * 4 * 8);
}

TEST(Version1, MachineOpensWhole) {
  const bsp::Machine machine = bsp::Machine::load(fixture("machine.json"));
  EXPECT_THAT(machine.warnings, testing::IsEmpty());
  EXPECT_EQ(machine.name, "fixture");
  EXPECT_TRUE(machine.node.has_value());
  EXPECT_GT(bsp::predict(bsp::Ledger::load(fixture("ledger.jsonl")), machine).predicted_seconds, 0);
}

TEST(Version1, ModelOpensWhole) {
  const bsp::Model model = bsp::Model::load(fixture("model.json"));
  EXPECT_THAT(model.warnings, testing::IsEmpty());
  const bsp::Prediction prediction = bsp::predict(model, {.r = 1e9}, 16, {{"n", 1024}});
  EXPECT_NEAR(prediction.w, 4 * 6 * 256 * 256, 1000);
  // Its memory is a constant, which nothing checked beyond the runs.
  EXPECT_FALSE(prediction.rank_memory().known());
  EXPECT_EQ(bsp::Model::load(test::Scratch().write("again.json", model.to_json())).to_json(),
            model.to_json());
}

TEST(Limit, EndlessInputIsRefusedAtOnce) {
  EXPECT_THAT([] { std::ignore = bsp::Ledger::load("/dev/zero"); },
              ThrowsMessage<bsp::FileError>(HasSubstr(":1: the line is longer than 64 MiB")));
  EXPECT_THAT([] { std::ignore = bsp::Machine::load("/dev/zero"); },
              ThrowsMessage<bsp::FileError>(HasSubstr("is larger than 16 MiB")));
}

TEST(Limit, DeepNestingIsRefused) {
  const test::Scratch scratch;
  const std::string deep = R"({"a": )" + std::string(100'000, '[');
  EXPECT_THAT([&] { std::ignore = bsp::Model::load(scratch.write("deep", deep)); },
              ThrowsMessage<bsp::FileError>(HasSubstr("nest more than 64 deep")));
  const std::string header = R"({"format": "bsp-ledger", "version": 1, "p": 1})";
  EXPECT_THAT(
      [&] { std::ignore = bsp::Ledger::load(scratch.write("deep", header + "\n" + deep + "\n")); },
      ThrowsMessage<bsp::FileError>(HasSubstr("nest more than 64 deep")));
}

}  // namespace
