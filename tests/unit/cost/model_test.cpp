#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/model.hpp>
#include <bsp/cost/scaling.hpp>
#include <bsp/report/report.hpp>

#include "support/files.hpp"

namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Model : public testing::Test {
 protected:
  void add_ledger(int p, double n, const std::string& extra = "") {
    paths.push_back(scratch.write(fmt::format("{}.jsonl", paths.size()),
                                  fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": {0}}}
{{"record": "parameters", "values": {{"n": {1}, "twice n": {2}, "steps": 9}}}}
{{"label": "dot", "count": 9, "w": {3}, "h": {4}}}
{{"record": "memory", "rank": 0, "data_bytes": {5}}}{6})",
                                              p, n, 2 * n, 2 * n / p, p - 1, 16 * n / p, extra)));
  }

  test::Scratch scratch;
  std::vector<std::string> paths;
  bsp::Machine machine{.r = 1e9, .g = 1e-6, .l = 1e-3};
};

TEST_F(Model, PredictsFromItsFileFarBeyondItsLedgers) {
  for (const int p : {1, 2, 4, 8}) {
    for (const double n : {1024, 2048, 4096, 8192}) add_ledger(p, n);
  }
  const auto model = bsp::Model::load(scratch.write("model.json", bsp::fit_model(paths).to_json()));
  const auto prediction = predict(model, machine, 1000, {{"n", 1e9}});
  EXPECT_NEAR(prediction.predicted_seconds, 9 * (2e-3 + 999e-6 + 1e-3), 1e-9);
  EXPECT_NEAR(prediction.memory_bytes, 16e6, 1);
  EXPECT_THAT(prediction.warnings,
              testing::Contains(HasSubstr("n is more than 100 times outside")));
  EXPECT_THAT([&] { return predict(model, machine, 4, {{"n", 1}, {"m", 1}}); },
              ThrowsMessage<bsp::UsageError>(HasSubstr("no parameter m")));
}

TEST_F(Model, KnowsWeakScaling) {
  for (const int p : {2, 4, 8, 16}) add_ledger(p, 1e6 * p);
  const auto model = bsp::fit_model(paths);
  ASSERT_TRUE(model.is_weak_scaling);
  const auto scaling = bsp::compare_rank_counts(
      {predict(model, machine, 1, {}), predict(model, machine, 3001, {})}, 1, true);
  EXPECT_NEAR(scaling.rows[1].efficiency, 0.5, 1e-6);
}

TEST_F(Model, RefusesLedgersThatSayNothingOrAreCutShort) {
  for (int i = 0; i < 3; ++i) add_ledger(2, 64);
  EXPECT_THAT([&] { return bsp::fit_model(paths); },
              ThrowsMessage<bsp::UsageError>(HasSubstr("the same p and parameters")));
  add_ledger(4, 64, "\n{\"step\": 9, \"w\"");
  EXPECT_THAT([&] { return bsp::fit_model(paths); },
              ThrowsMessage<bsp::FileError>(HasSubstr("3.jsonl: is partial")));
}

TEST_F(Model, CanBeTypedAndNamesABadFormula) {
  const auto load = [&](const std::string& work) {
    return bsp::Model::load(
        scratch.write("m.json",
                      "\xEF\xBB\xBF# typed\r\n"
                      R"({"format": "bsp-model", "version": 1, "memory": "8*n/p",
"phases": [{"S": 1, "W": ")" +
                          work + "\"}]}"));
  };
  EXPECT_THAT([&] { return load("2**n"); },
              ThrowsMessage<bsp::FileError>(HasSubstr("m.json:3: \"W\" cannot be used")));

  EXPECT_THAT([&] { return load("p=1 ? 0 : n"); },
              ThrowsMessage<bsp::FileError>(HasSubstr("compare with ==")));
  EXPECT_EQ(bsp::Formula("(p==1) + (p<=1) + (p>=1) + (p!=1)")({{"p", 1}}), 3);

  // Only from 64 ranks on does a node hold its share.
  machine.node = {.ranks = 4, .memory_bytes = 1e9, .bandwidth = {{{1, 1e9}}}};
  std::vector<bsp::Prediction> predictions;
  for (const int p : {16, 64, 256})
    predictions.push_back(predict(load("n/sqrt(p)"), machine, p, {{"n", 1e9}}));
  const auto scaling = bsp::compare_rank_counts(predictions, 4, false);
  EXPECT_EQ(scaling.rows[0].memory_fit, bsp::MemoryFit::exceeds);
  EXPECT_EQ(scaling.recommended, 1);
  EXPECT_EQ(scaling.fastest, 2);
  EXPECT_DOUBLE_EQ(scaling.rows[1].node_hours, 16 * predictions[1].predicted_seconds / 3600);
}

TEST_F(Model, ARowOfUnknownTimeStillCountsAsTheCheapestAndInTheRangeOfNodes) {
  machine.node = {.ranks = 1, .memory_bytes = 1e9, .bandwidth = {{{1, 1e9}}}};
  // The rival is the law itself, but for `doubt`.
  const auto compare = [&](const std::string& work, const std::string& doubt) {
    const auto model = bsp::Model::load(scratch.write(
        "m.json", fmt::format(R"json({{"format": "bsp-model", "version": 2, "memory": "8",
"phases": [{{"S": 1, "W": "{0}", "rivals": {{"W": ["{0}*({1})"]}}}}]}})json",
                              work, doubt)));
    std::vector<bsp::Prediction> predictions;
    for (const int p : {1, 2, 4, 8}) predictions.push_back(predict(model, machine, p, {}));
    return bsp::compare_rank_counts(predictions, 1, false);
  };
  const bsp::Scaling wasteful = compare("1e12", "p < 8 ? 3 : 1");
  EXPECT_EQ(wasteful.fastest, 3);
  EXPECT_FALSE(wasteful.recommended);
  EXPECT_THAT(bsp::report::scaling_text(wasteful),
              testing::AllOf(HasSubstr("that look efficient"), HasSubstr("The laws allow"),
                             HasSubstr("On 1 node, most of the doubt is in")));

  EXPECT_EQ(compare("1e12/p/(p > 4 ? 2 : 1)", "p > 4 ? 3 : 1").recommended, 2);

  const bsp::Scaling cut_short = compare("1e12/p", "p > 2 ? 3 : 1");
  EXPECT_EQ(cut_short.recommended, 1);
  EXPECT_EQ(cut_short.recommended_nodes.low, 2);
  EXPECT_EQ(cut_short.recommended_nodes.high, 8);
}

}  // namespace
