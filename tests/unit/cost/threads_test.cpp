#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>

#include "support/files.hpp"

namespace {

class ThreadedRanks : public testing::Test {
 protected:
  ThreadedRanks() { machine.node = {.ranks = 8, .memory_bytes = 8e9, .bandwidth = {{{1, 1e9}}}}; }

  /// One rank's superstep of a second, in which three further threads worked for `helper_seconds`.
  static std::string with_four_threads(double helper_seconds) {
    return fmt::format(R"({{"compute": 1, "h": 0}}
{{"record": "totals", "rank": 0, "count": 1, "compute": 1, "traffic": []}}
{{"record": "threads", "rank": 0, "count": 4, "helper_seconds": {}}})",
                       helper_seconds);
  }
  bsp::Prediction predict(const std::string& lines, const bsp::PredictOptions& options, int p = 1) {
    const std::string header =
        fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": {}}})", p);
    return bsp::predict_file(scratch.write("run.jsonl", header + "\n" + lines), machine, options);
  }

  test::Scratch scratch;
  bsp::Machine machine{.r = 1e9, .g = 1e-9, .l = 1e-6};
};

TEST_F(ThreadedRanks, ArePricedAsRecordedWhereTheNodeHasTheCores) {
  const bsp::Prediction alone = predict(with_four_threads(3), {});
  EXPECT_EQ(alone.threads, 4);
  EXPECT_DOUBLE_EQ(alone.compute_seconds, 1);

  const bsp::Prediction crowded = predict(with_four_threads(3), {}, 8);
  EXPECT_EQ(crowded.threads, 1);
  EXPECT_DOUBLE_EQ(crowded.compute_seconds, 4);
  EXPECT_THAT(crowded.warnings, testing::Contains(testing::HasSubstr("recorded with 4 threads")));
}

TEST_F(ThreadedRanks, KeepTheirSerialPart) {
  // Half a second alone, and half a second on all four.
  EXPECT_DOUBLE_EQ(predict(with_four_threads(1.5), {.threads = 8}).compute_seconds, 0.5 + 0.25);
  EXPECT_DOUBLE_EQ(predict(with_four_threads(1.5), {.threads = 1}).compute_seconds, 0.5 + 2);
}

TEST_F(ThreadedRanks, ThatWereNotRecordedMayGainNothing) {
  const bsp::Prediction prediction = predict(R"({"compute": 1, "h": 0})", {.threads = 4});
  EXPECT_DOUBLE_EQ(prediction.compute_seconds, 0.25);
  EXPECT_GT(prediction.interval.value_or(bsp::Interval{}).high, 1);
  EXPECT_THAT(prediction.warnings, testing::Contains(testing::HasSubstr("rehearse --threads 4")));
}

TEST_F(ThreadedRanks, ShareANodesCoresButHoldTheirMemoryOnce) {
  const std::string lines = R"({"w": 1e9, "h": 0}
{"record": "memory", "rank": 0, "data_bytes": 3e9})";
  const bsp::Prediction prediction = predict(lines, {.threads = 4}, 16);
  EXPECT_EQ(prediction.ranks_per_node, 2);
  EXPECT_DOUBLE_EQ(prediction.compute_seconds, 0.25);
  EXPECT_THAT(prediction.warnings,
              testing::Not(testing::Contains(testing::HasSubstr("GiB of memory"))));
  EXPECT_THROW(predict(lines, {.threads = -1}), bsp::UsageError);
}

}  // namespace
