#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/report/report.hpp>
#include <bsp/report/table.hpp>

#include "support/files.hpp"

namespace {

using testing::HasSubstr;

bsp::Ledger one_line(int p, double w, double h, std::uint64_t count = 1) {
  bsp::Ledger ledger;
  ledger.p = p;
  bsp::Superstep& step = ledger.supersteps.emplace_back();
  step.w = w;
  step.h = h;
  step.count = count;
  return ledger;
}

bsp::Ledger timed(double w, double scale) {
  bsp::Ledger ledger = one_line(2, w, 100);
  ledger.supersteps[0].timing = bsp::Timing{.seconds = 10 * scale,
                                            .compute = {6, 5},
                                            .wait = {2, 1},
                                            .transfer = {3 * scale, 3 * scale},
                                            .l = scale};
  return ledger;
}

TEST(Prediction, MatchesTheOxfordToolsetsFigureForACrayT3E) {
  // 500 exchanges of 93,750,000 words of 32 bits in all; g is 1.66 flops for such a word.
  const double r = 46.7e6;
  const bsp::Machine t3e{.p = 16, .r = r, .g = 2 * 1.66 / r, .l = 751 / r};
  EXPECT_NEAR(bsp::predict(one_line(16, 0, 93'750, 500), t3e).predicted_seconds, 3.340, 0.001);
}

TEST(Prediction, OfDeclaredWorkReadsNoTiming) {
  const bsp::Machine machine{.r = 10, .g = 0.01, .l = 1};
  const auto prediction = bsp::predict(timed(30, 1), machine);
  EXPECT_DOUBLE_EQ(prediction.predicted_seconds, 3 + 1 + 1);
  EXPECT_EQ(prediction.error(), -0.5);
  EXPECT_EQ(bsp::predict(timed(30, 7), machine).predicted_seconds, prediction.predicted_seconds);
}

TEST(Prediction, WithoutDeclaredWorkJudgesOnlyTheCommunication) {
  const auto prediction = bsp::predict(timed(0, 1), {.r = 10, .g = 0.01, .l = 1});
  EXPECT_TRUE(prediction.w_is_timed);
  EXPECT_DOUBLE_EQ(prediction.w, 60);
  EXPECT_DOUBLE_EQ(prediction.compute_seconds, 6);
  EXPECT_EQ(prediction.error(), std::nullopt);
  EXPECT_EQ(prediction.communication_error(), -0.5);
  EXPECT_THAT(bsp::report::prediction_text(prediction), HasSubstr("declares no work"));
  EXPECT_THAT(bsp::report::prediction_json(prediction), testing::Not(HasSubstr("\"error\"")));
}

TEST(Prediction, GivesEachRankAClock) {
  const test::Scratch scratch;
  const std::string path =
      scratch.write("run.jsonl", R"({"format": "bsp-ledger", "version": 1, "p": 4}
{"label": "row", "group": [0, 1], "w": [10, 20], "h": 1, "count": 2}
{"label": "row", "group": [2, 3], "w": 5, "h": 0}
{"label": "column", "group": [0, 2], "w": [1, 100], "h": 2}
{"label": "end", "w": [0, 300, 0, 320], "h": 0}
)");
  // The rows end at 2 (20 + 10 + 3) = 66 and 8. The column ends at max(67, 108) + 23 = 131.
  // Rank 1 arrives last, at 66 + 300.
  const auto prediction = bsp::predict_file(path, {.r = 1, .g = 10, .l = 3});
  EXPECT_EQ(prediction.predicted_seconds, 369);
  EXPECT_EQ(prediction.w, 340);
  EXPECT_EQ(prediction.h, 2);
  EXPECT_EQ(prediction.supersteps, 3);
  double rows = 0;
  for (const auto& row : prediction.rows) rows += row.cost.predicted_seconds;
  EXPECT_DOUBLE_EQ(rows, 369);
}

TEST(Prediction, WarnsOfAMachineOfAnotherSize) {
  EXPECT_THAT(bsp::predict(one_line(2, 1, 1), {.p = 8, .r = 1}).warnings,
              testing::ElementsAre(HasSubstr("for 8 ranks")));
}

TEST(Prediction, RefusesAMachineWithoutARate) {
  EXPECT_THROW((void)bsp::predict(one_line(2, 1, 1), {}), bsp::UsageError);
}

TEST(Report, LabelsCannotSteerTheTerminal) {
  bsp::Ledger ledger = one_line(2, 1, 1);
  ledger.supersteps[0].label = "a\x1b[2J\nb";
  EXPECT_THAT(bsp::report::prediction_text(bsp::predict(ledger, {.r = 1})), HasSubstr("a?[2J?b"));
}

TEST(Report, NumbersHaveThreeDigitsAndAUnit) {
  EXPECT_EQ(bsp::report::format_seconds(1.5e-6), "1.50 us");
  EXPECT_EQ(bsp::report::format_seconds(0.9996), "1.00 s");
  EXPECT_EQ(bsp::report::format_count(65536), "65536");
  EXPECT_EQ(bsp::report::format_count(1'310'720), "1.31M");
}

}  // namespace
