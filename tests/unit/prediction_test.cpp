#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>
#include <bsp/report/report.hpp>
#include <bsp/report/table.hpp>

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
  EXPECT_THAT(bsp::report::profile_text(ledger, bsp::Profile(ledger)), HasSubstr("a?[2J?b"));
}

TEST(Report, NumbersHaveThreeDigitsAndAUnit) {
  EXPECT_EQ(bsp::report::format_seconds(1.5e-6), "1.50 us");
  EXPECT_EQ(bsp::report::format_seconds(0.9996), "1.00 s");
  EXPECT_EQ(bsp::report::format_count(65536), "65536");
  EXPECT_EQ(bsp::report::format_count(1'310'720), "1.31M");
}

}  // namespace
