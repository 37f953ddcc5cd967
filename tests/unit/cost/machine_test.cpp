#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/fitting.hpp>
#include <bsp/cost/machine.hpp>
#include <bsp/cost/prediction.hpp>

#include "support/files.hpp"

namespace {

using testing::HasSubstr;

bsp::Machine load_with(const std::string& fields) {
  const test::Scratch scratch;
  return bsp::Machine::load(scratch.write(
      "m.json",
      "\xEF\xBB\xBF{\"format\": \"bsp-machine\", \"version\": 1, \"p\": 4,\r\n" + fields + "}"));
}

void expect_complaint(const std::string& fields, const std::string& cause) {
  EXPECT_THAT([&] { return load_with(fields); },
              testing::ThrowsMessage<bsp::FileError>(HasSubstr(cause)));
}

TEST(Machine, TakesUnits) {
  const auto machine =
      load_with(R"("r": "3 GFLOP/s", /* run #2 */ "g": "6 flops", "l": "1.5 us" // by hand
)");
  EXPECT_DOUBLE_EQ(machine.r, 3e9);
  EXPECT_DOUBLE_EQ(machine.g, 2e-9);
  EXPECT_DOUBLE_EQ(machine.l, 1.5e-6);
  EXPECT_EQ(machine.name, "m");
}

TEST(Machine, BadFieldIsNamedWithItsLine) {
  expect_complaint("\"r\": 1,\n\"g\": -1, \"l\": 1", "m.json:3: \"g\" must not be negative");
  expect_complaint(R"("r": 0, "g": 1, "l": 1)", "m.json:2: \"r\" must be above zero");
  expect_complaint(R"("r": 1, "g": 1)", "\"l\" is missing");
  expect_complaint(R"("r": 1, "g": 1, "l": "1 year")", "unknown unit");
  expect_complaint("\"r\": 1,\n\n\"g\" 1", "m.json:4: not valid JSON");
}

TEST(Machine, MisspeltFieldIsNamed) {
  expect_complaint(R"("r": 1, "g": 1, "latency": 1)",
                   R"("l" is missing; is "latency" meant for it?)");
  const std::string fields = "\"r\": 1, \"g\": 1, \"l\": 1, # by hand, with a \" in it\r\n\r\n";
  expect_complaint(fields + R"("node": {"ranks": 2, "bandwith": 1})",
                   R"(m.json:4: "node.bandwidth" is missing; is "bandwith")");
  expect_complaint(fields + R"("node": {"ranks": 2, "bandwidth": [[1, "-3 GB/s"]]})",
                   "\"node.bandwidth\" is wrong: '-3 GB/s' is negative");
  EXPECT_THAT(
      load_with(fields + R"("nmae": "a#b")").warnings,
      testing::ElementsAre(HasSubstr("'nmae' is unknown, and ignored; is it meant for \"name\"?")));
}

TEST(Machine, NoDefaultOrSecondValueReplacesAFigure) {
  const std::string fields = "\"r\": 1, \"g\": 1, \"l\": 1,\n";
  expect_complaint(fields + R"("node": {"ranks": 2, "bandwidth": [[1, 1]], "Memory": 1})",
                   R"(m.json:3: "node.Memory" is not a key; write "memory")");
  expect_complaint(fields + "\n\"g\": 2", R"(m.json:4: "g" is given twice)");
}

TEST(Machine, NumberTooSmallForADoubleIsZero) {
  const auto machine = load_with(R"("r": 1, "g": 1e-9999, "l": "1e-9999 s")");
  EXPECT_EQ(machine.g, 0);
  EXPECT_EQ(machine.l, 0);
}

TEST(Machine, BundledOnesHaveASourceAndSurviveSaving) {
  const test::Scratch scratch;
  EXPECT_EQ(bsp::Machine::bundled().size(), 10);
  for (const bsp::Machine& machine : bsp::Machine::bundled()) {
    EXPECT_THAT(machine.source,
                testing::AnyOf(HasSubstr("Oxford"), HasSubstr("illustrative"), HasSubstr("LLNL")));
    EXPECT_THAT(machine.warnings, testing::IsEmpty());
    machine.save(scratch.path("m.json"));
    EXPECT_EQ(bsp::Machine::find(scratch.path("m.json")).to_json(), machine.to_json());
  }
  EXPECT_THAT([] { return bsp::Machine::find("cray"); },
              testing::ThrowsMessage<bsp::FileError>(HasSubstr("cray-t3d, cray-t3e")));
}

TEST(Machine, TheCrayT3eGivesThePublishedPrediction) {
  // 500 total exchanges on 16 processors, with 93,750,000 words of 32 bits in all.
  bsp::Ledger ledger;
  ledger.p = 16;
  bsp::Superstep& exchanges = ledger.supersteps.emplace_back();
  exchanges.count = 500;
  exchanges.h = 93'750'000.0 / 2 / 500;
  const auto prediction = bsp::predict(ledger, bsp::Machine::find("cray-t3e"));
  EXPECT_NEAR(prediction.predicted_seconds, 3.340, 1e-3);
  EXPECT_THAT(prediction.warnings, testing::IsEmpty());
}

TEST(Machine, SurvivesSavingAndLoading) {
  const test::Scratch scratch;
  const bsp::Machine machine{
      "a \"name\"", 7,
      1.0 / 3,      2e-9,
      1e-6,         bsp::ProbeRecord{"blocks", {1, 2}, {3, 4}, {5, 6}, {{0, 1e-6}, {8, 2e-6}}}};
  machine.save(scratch.path("m.json"));
  const auto loaded = bsp::Machine::load(scratch.path("m.json"));
  EXPECT_EQ(loaded.r, 1.0 / 3);
  EXPECT_EQ(loaded.to_json(), machine.to_json());
}

TEST(Fit, RecoversAnExactLine) {
  std::vector<bsp::ProbePoint> points;
  for (const double h : {0, 1, 10, 1000, 100000}) points.push_back({h, (2e-9 * h) + 3e-7});
  const auto [g, l] = bsp::fit_g_and_l(points);
  EXPECT_NEAR(g.value, 2e-9, 1e-18);
  EXPECT_NEAR(l.value, 3e-7, 1e-16);
  EXPECT_NEAR(g.interval.high, g.interval.low, 1e-18);
}

TEST(Fit, MatchesAWeightedFitWorkedByHand) {
  // Two groups, so the line passes through each one's weighted mean: sum(1/t) / sum(1/t^2).
  // The relative residuals are 0.2 and -0.4 in both, and t(0.975, 2) = 4.302653.
  const auto [g, l] =
      bsp::fit_g_and_l(std::vector<bsp::ProbePoint>{{0, 1}, {0, 2}, {1, 10}, {1, 20}});
  EXPECT_NEAR(l.value, 1.2, 1e-12);
  EXPECT_NEAR(g.value, 12 - 1.2, 1e-12);
  EXPECT_NEAR(l.interval.high - l.value, 4.302653 * std::sqrt(0.2 / 1.25), 1e-5);
  EXPECT_NEAR(g.interval.high - g.value, 4.302653 * std::sqrt(0.2 * (0.8 + 80)), 1e-5);
}

TEST(Fit, GivesNoNegativeCost) {
  const auto [g, l] = bsp::fit_g_and_l(std::vector<bsp::ProbePoint>{{0, 3}, {1, 2}, {2, 1}});
  EXPECT_EQ(g.value, 0);
  EXPECT_GT(l.value, 1);
}

TEST(Fit, IntervalOfAMeanFollowsStudent) {
  const auto mean = bsp::estimate_mean(std::vector<double>{9, 10, 11});
  EXPECT_EQ(mean.value, 10);
  EXPECT_NEAR(mean.interval.low, 10 - (4.302653 / std::sqrt(3)), 1e-5);
}

}  // namespace
