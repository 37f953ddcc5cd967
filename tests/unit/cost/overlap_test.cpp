#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <bsp/cost/prediction.hpp>
#include <bsp/cost/run.hpp>

#include "support/files.hpp"

namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

/// A flop takes 1 s, a word 2 s, and a barrier 5 s.
const bsp::Machine slow_machine{.r = 1, .g = 2, .l = 5};

class Overlapping : public ::testing::Test {
 protected:
  [[nodiscard]] std::string ledger_of(int p, const std::string& lines) const {
    return scratch_.write(
        "run.jsonl",
        fmt::format(R"({{"format":"bsp-ledger","version":1,"p":{}}}{}{})", p, '\n', lines));
  }
  [[nodiscard]] bsp::Prediction classic(int p, const std::string& lines) const {
    return bsp::predict_file(ledger_of(p, lines), slow_machine);
  }

  /// Says that the unlabelled supersteps among neighbours are on a ring.
  [[nodiscard]] static std::string ring_of(int p) {
    std::string lines;
    for (int rank = 0; rank < p; ++rank) {
      lines += fmt::format(
          R"({{"record":"totals","rank":{},"count":1,"traffic":[],"neighbours":[{},{}]}}{})", rank,
          (rank + p - 1) % p, (rank + 1) % p, '\n');
    }
    return lines;
  }

  /// A superstep among neighbours in which one rank does 100 flops, and the others none.
  [[nodiscard]] static std::string late(int p, int rank, std::string_view more = "") {
    std::vector<int> w(p);
    w[rank] = 100;
    return fmt::format(R"({{"neighbours":true,"h":1,"w":[{}]{}}}{})", fmt::join(w, ","), more,
                       '\n');
  }

 private:
  test::Scratch scratch_;
};

TEST_F(Overlapping, TheClassicCostIsTheLongerOfTheOverlappedWorkAndTheTransfer) {
  const bsp::Prediction hidden = classic(4, R"({"w":100,"overlap_w":70,"h":10,"count":3})");
  EXPECT_DOUBLE_EQ(hidden.predicted_seconds, 3 * (30 + 70 + 5));
  EXPECT_DOUBLE_EQ(hidden.hidden_seconds, 3 * 20);
  const bsp::Prediction shown = classic(4, R"({"w":100,"overlap_w":70,"h":50})");
  EXPECT_DOUBLE_EQ(shown.predicted_seconds, 30 + 100 + 5);
  EXPECT_EQ(shown.w, 100);
  EXPECT_EQ(shown.h, 50);
  EXPECT_DOUBLE_EQ(shown.rows[0].cost.predicted_seconds, shown.predicted_seconds);
}

TEST_F(Overlapping, TwoExchangesShareTheWorkThatHidesThem) {
  const bsp::Prediction both =
      classic(4, "{\"w\":100,\"overlap_w\":100,\"h\":30}\n{\"w\":0,\"overlap_w\":100,\"h\":30}");
  EXPECT_DOUBLE_EQ(both.predicted_seconds, 120 + (2 * 5));
}

TEST_F(Overlapping, AnExchangeHidesBehindWorkThatABlockingStepHasEnded) {
  const std::string blocking = R"({"w":100,"h":1})"
                               "\n";
  EXPECT_DOUBLE_EQ(classic(4, blocking + R"({"w":0,"overlap_w":80,"h":30})").hidden_seconds, 60);
  EXPECT_DOUBLE_EQ(classic(4, blocking + R"({"w":10,"overlap_w":30,"h":30})").hidden_seconds, 30);
  EXPECT_DOUBLE_EQ(
      classic(4, blocking + blocking + R"({"w":0,"overlap_w":150,"h":100})").hidden_seconds, 150);
}

TEST_F(Overlapping, FasterCodeGainsOnlyWhatHidesNoExchange) {
  const bsp::Run run =
      bsp::Run::of(ledger_of(4, R"({"w":100,"overlap_w":100,"h":30})"), {&slow_machine, 1});
  EXPECT_DOUBLE_EQ(run.on_machines[0].diagnosis.gain_seconds(), 40);
}

TEST_F(Overlapping, TheGainOfAHaloIncludesItsBarrier) {
  bsp::Machine machine = bsp::Machine::find("infiniband-200g");
  const auto refined = [&](std::string_view keys) {
    const std::string line = fmt::format(
        R"({{"collective":"halo","w":1e9,"h":1e3,"partners":2,"volume":1e6,"count":1000{}}})",
        keys);
    return bsp::predict_file(ledger_of(1024, line), machine, {.ranks_per_node = 1});
  };
  const bsp::Prediction blocking = refined("");
  const double gain =
      blocking.predicted_seconds -
      refined(R"(,"neighbours":true,"overlap_w":1e9,"tested":true)").predicted_seconds;
  EXPECT_NEAR(blocking.overlap_gain_seconds, gain, 0.05 * gain);
}

TEST_F(Overlapping, AClockWaitsForItsNeighboursAlone) {
  const double each_step = 2 + 5;
  // The delays of ranks 0 and 4 do not meet within two steps, but those of 0 and 1 add up.
  EXPECT_DOUBLE_EQ(classic(8, late(8, 0) + late(8, 4) + ring_of(8)).predicted_seconds,
                   100 + (2 * each_step));
  EXPECT_DOUBLE_EQ(classic(8, late(8, 0) + late(8, 1) + ring_of(8)).predicted_seconds,
                   200 + (2 * each_step));
  EXPECT_DOUBLE_EQ(classic(8, late(8, 0) + late(8, 4)).predicted_seconds, 200 + (2 * each_step))
      << "no graph is known";
  const bsp::Prediction joined =
      classic(8, late(8, 0) + late(8, 4) + R"({"label":"end","w":0,"h":0})" + "\n" + ring_of(8));
  EXPECT_DOUBLE_EQ(joined.predicted_seconds, 100 + (2 * each_step) + 5);
  EXPECT_DOUBLE_EQ(joined.rows[0].cost.predicted_seconds + joined.rows[1].cost.predicted_seconds,
                   joined.predicted_seconds);
}

TEST_F(Overlapping, ARankThatIsLateAfterItsStartDelaysNoNeighbour) {
  const std::string first = late(4, 0, R"(,"overlap_w":[100,0,0,0])");
  // Rank 1 is through the first step after 2 + 5 s, and rank 0 after 100 + 5 s.
  EXPECT_DOUBLE_EQ(classic(4, first + late(4, 1) + ring_of(4)).predicted_seconds, 7 + 100 + 7);
}

TEST_F(Overlapping, TheTimelineShowsWhoWaitsAndWhatOverlaps) {
  const std::string path =
      ledger_of(8, late(8, 0, R"(,"overlap_w":[40,0,0,0,0,0,0,0])") + ring_of(8));
  const std::vector spans = bsp::Run::of(path, {&slow_machine, 1}).on_machines[0].timeline.spans;
  ASSERT_EQ(spans.size(), 8);
  EXPECT_DOUBLE_EQ(spans[0].overlap_seconds, 40);
  EXPECT_DOUBLE_EQ(spans[1].wait_seconds, 60);
  EXPECT_DOUBLE_EQ(spans[4].wait_seconds, 0);
}

TEST_F(Overlapping, SaysWhatOverlapWouldSave) {
  const std::string halo = R"({"label":"halo","w":1,"h":50})";
  const std::string work = R"({"label":"work","w":30,"h":0})";
  const bsp::Prediction blocking = classic(4, halo + "\n" + work);
  EXPECT_DOUBLE_EQ(blocking.overlap_gain_seconds, 30);
  EXPECT_DOUBLE_EQ(blocking.rows[0].cost.overlap_gain_seconds, 30);
  EXPECT_EQ(classic(4, R"({"w":30,"overlap_w":30,"h":50,"count":9})").overlap_gain_seconds, 0);
}

TEST_F(Overlapping, TheRefinedModelHidesWhatTheMachineAndTheTestsAllow) {
  bsp::Machine machine = bsp::Machine::find("infiniband-200g");
  const auto refined = [&](std::string_view keys, int per_node = 1) {
    const std::string line =
        fmt::format(R"({{"w":1e10,"h":1e6,"partners":1,"volume":2e6{}}})", keys);
    return bsp::predict_file(ledger_of(2, line), machine, {.ranks_per_node = per_node});
  };
  constexpr std::string_view tested = R"(,"overlap_w":1e10,"tested":true)";
  EXPECT_THAT(refined(tested).warnings,
              Contains(HasSubstr("how much of a transfer compute can hide")));
  if (machine.between) machine.between->background = 0.5;
  const bsp::Prediction blocking = refined("");
  EXPECT_THAT(refined(tested).warnings, Not(Contains(HasSubstr("can hide"))));
  EXPECT_GT(refined(tested).hidden_seconds, 0.1 * blocking.communication_seconds);
  EXPECT_LE(refined(tested).hidden_seconds,
            0.5 * (blocking.communication_seconds + blocking.latency_seconds));
  EXPECT_NEAR(refined(tested).predicted_seconds + refined(tested).hidden_seconds,
              blocking.predicted_seconds, 1e-12);
  EXPECT_LT(refined(R"(,"overlap_w":1e10)").hidden_seconds, blocking.latency_seconds);
  EXPECT_EQ(refined(tested, 2).hidden_seconds, 0);
}

TEST_F(Overlapping, TheLatencyAmongNeighboursDoesNotGrowWithTheJob) {
  const bsp::Machine machine = bsp::Machine::find("infiniband-200g");
  const auto latency = [&](int p, std::string_view keys) {
    return bsp::predict_file(ledger_of(p, fmt::format(R"({{"w":0,"h":1{}}})", keys)), machine,
                             {.ranks_per_node = 1})
        .latency_seconds;
  };
  EXPECT_DOUBLE_EQ(latency(1024, R"(,"neighbours":true)"), latency(2, R"(,"neighbours":true)"));
  EXPECT_GT(latency(1024, ""), 3 * latency(1024, R"(,"neighbours":true)"));
}

}  // namespace
