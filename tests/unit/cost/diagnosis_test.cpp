#include <algorithm>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/study.hpp>
#include <bsp/report/report.hpp>

#include "support/files.hpp"

namespace {

using bsp::Bound;
using testing::HasSubstr;

class Diagnosis : public testing::Test {
 protected:
  std::string ledger(int p, const std::string& lines, int workers = 0) {
    const std::string in_process = workers > 0 ? fmt::format(R"(, "workers": {})", workers) : "";
    return scratch.write(
        fmt::format("{}.jsonl", ++count),
        fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": {}{}}})", p, in_process) +
            "\n" + lines);
  }
  bsp::Study study(std::vector<std::string> paths) {
    return bsp::Study::of({.ledger_paths = std::move(paths), .machines = {machine}});
  }
  bsp::Diagnosis diagnose(int p, const std::string& lines) {
    return study({ledger(p, lines)}).runs[0].on_machines[0].diagnosis;
  }

  test::Scratch scratch;
  int count = 0;
  bsp::Machine machine{.name = "unit", .r = 1, .g = 1, .l = 1};
};

TEST_F(Diagnosis, NamesEachBound) {
  EXPECT_EQ(diagnose(2, R"({"w": [100, 90], "h": 60})").whole.bound(), Bound::work);
  EXPECT_EQ(diagnose(2, R"({"w": [100, 30], "h": 60})").whole.bound(), Bound::imbalance);
  EXPECT_EQ(diagnose(2, R"({"w": [50, 10], "h": 60})").whole.bound(), Bound::communication);
  EXPECT_EQ(diagnose(2, R"({"w": 0.5, "h": 0, "count": 9})").whole.bound(), Bound::latency);
}

TEST_F(Diagnosis, BlamesTheRowWithMostOfTheBoundAndNotTheLongest) {
  const auto diagnosis = diagnose(4, R"({"label": "even", "w": 100, "h": 0}
{"label": "uneven", "w": [0, 0, 90, 0], "h": 0})");
  EXPECT_EQ(diagnosis.whole.bound(), Bound::imbalance);
  EXPECT_EQ(diagnosis.culprit(), 1);
  EXPECT_DOUBLE_EQ(diagnosis.rows[1].imbalance_seconds, 67.5);
  EXPECT_EQ(diagnosis.busiest_rank, 2);
}

TEST_F(Diagnosis, TellsLoadBalanceFromSerialisation) {
  // The ranks compute for 40 and 50, the slowest of each superstep for 70, and the run takes 100.
  const auto pop = diagnose(2, R"({"w": [30, 10], "h": 20}
{"w": [10, 40], "h": 8})")
                       .efficiencies.value_or(bsp::Efficiencies{});
  EXPECT_DOUBLE_EQ(pop.load_balance, 45.0 / 50);
  EXPECT_DOUBLE_EQ(pop.serialisation, 50.0 / 70);
  EXPECT_DOUBLE_EQ(pop.transfer, 0.7);
  EXPECT_DOUBLE_EQ(pop.communication(), 0.5);
  EXPECT_DOUBLE_EQ(pop.parallel(), 0.45);
}

TEST_F(Diagnosis, TakesAMeasuredTimeApart) {
  const auto run =
      study({ledger(2, R"({"h": 100, "seconds": 10, "compute": [4, 3], "slowest": 1, "l": 1})")})
          .runs[0];
  const bsp::Diagnosis measured = run.measured.value_or(bsp::TimeBreakdown{}).diagnosis;
  EXPECT_THAT(measured.whole, testing::FieldsAre(3, 1, 5, 1, 0, 0));
  EXPECT_EQ(measured.busiest_rank, 1);
}

TEST_F(Diagnosis, CallsALateHostThatAndNotCommunication) {
  const std::string line =
      R"({"h": 100, "seconds": 10, "compute": 1, "l": 1, "between_blocks": [20, 13], "latest_host": 1})";
  const bsp::Study late = bsp::Study::of(
      {.ledger_paths = {ledger(2, line)}, .machines = {machine}, .are_machines_assumed = true});
  const bsp::Diagnosis measured = late.runs[0].measured.value_or(bsp::TimeBreakdown{}).diagnosis;
  EXPECT_THAT(measured.whole, testing::FieldsAre(1, 0, 1, 1, 7, 0));
  EXPECT_EQ(measured.latest_host_rank, 1);
  EXPECT_DOUBLE_EQ(measured.efficiencies.value_or(bsp::Efficiencies{}).transfer, 0.8);
  const std::string text = bsp::report::study_text(late, false);
  EXPECT_THAT(text, HasSubstr("Bound by a late host"));
  EXPECT_THAT(text, HasSubstr("the host's own code ran for 13"));
  EXPECT_THAT(bsp::report::study_json(late), HasSubstr(R"("bound": "host")"));
}

TEST_F(Diagnosis, StartsALateHostsRankLaterOnTheTimeline) {
  const auto run =
      study({ledger(2, R"({"h": 0, "seconds": 4, "compute": 1, "between_blocks": [6, 3]}
{"record": "timeline", "rank": 0, "spans": [[0, 0, 1, 0, 6, 0]]}
{"record": "timeline", "rank": 1, "spans": [[0, 6, 1, 0, 0, 0]]})")})
          .runs[0];
  const auto spans = run.measured.value_or(bsp::TimeBreakdown{}).timeline.spans;
  EXPECT_EQ(spans.at(0).start_seconds, 0);
  EXPECT_EQ(spans.at(1).start_seconds, 6);
}

TEST_F(Diagnosis, BlamesNoPartOfTheProgramForAPreemption) {
  const auto run =
      study({ledger(2, R"({"h": 100, "seconds": 10, "compute": 2, "l": 1, "preempted": [6, 3]})")})
          .runs[0];
  EXPECT_THAT(run.measured.value_or(bsp::TimeBreakdown{}).diagnosis.whole,
              testing::FieldsAre(2, 0, 1, 1, 0, 0));
}

TEST_F(Diagnosis, BlamesNoBarrierForAWaitFarLongerThanItself) {
  const auto run =
      study({ledger(2, R"({"h": 0, "seconds": 1003, "compute": 2, "l": 1, "wait": [2000, 1000]})")})
          .runs[0];
  EXPECT_THAT(run.measured.value_or(bsp::TimeBreakdown{}).diagnosis.whole,
              testing::FieldsAre(2, 0, 0, 11, 0, 0));
  EXPECT_EQ(run.measured.value_or(bsp::TimeBreakdown{}).timeline.slices.at(0).time.seconds(), 1003);
}

TEST_F(Diagnosis, ShowsRegionsSummedOverContexts) {
  const bsp::Study uneven = study({ledger(2, R"({"w": [100, 0], "h": 0, "compute": [10, 5]}
{"record": "region", "rank": 0, "name": "pack", "count": 1, "compute": 2}
{"record": "region", "rank": 1, "name": "pack", "count": 1, "compute": 2}
{"record": "region", "rank": 1, "name": "force", "count": 2, "flops": 30, "compute": 1}
{"record": "region", "rank": 1, "name": "force", "count": 3, "flops": 40, "compute": 2})")});
  const std::string text = bsp::report::study_text(uneven, false);
  EXPECT_THAT(text, testing::ContainsRegex("force +5 +70 +1.50 s +3.00 s +30%"));
  EXPECT_THAT(bsp::report::study_json(uneven),
              HasSubstr(R"(\"force\" is the most uneven, and slowest on rank 1)"));
  EXPECT_THAT(bsp::report::study_json(uneven), HasSubstr(R"("name": "pack")"));
}

TEST_F(Diagnosis, CountsTheBookkeepingOfVeryShortSuperstepsAsLatency) {
  const auto bound_with = [&](double compute) {
    const auto path =
        ledger(2, fmt::format(R"({{"h": 1, "compute": {}, "l": 2e-7, "count": 99}})", compute));
    return study({path}).runs[0].measured.value_or(bsp::TimeBreakdown{}).diagnosis.whole.bound();
  };
  EXPECT_EQ(bound_with(3e-7), Bound::latency);
  EXPECT_EQ(bound_with(3e-6), Bound::work);
}

TEST_F(Diagnosis, CountsTheWaitForAnotherGroupAsImbalance) {
  const auto diagnosis = diagnose(2, R"({"group": [0], "w": 100, "h": 0}
{"w": [0, 0], "h": 0})");
  EXPECT_DOUBLE_EQ(diagnosis.whole.seconds(), 102);
  EXPECT_DOUBLE_EQ(diagnosis.whole.work_seconds, 50);
  EXPECT_EQ(diagnosis.whole.bound(), Bound::imbalance);
}

TEST_F(Diagnosis, LaysOutATimelineThatCoversAnyLengthInFewSlices) {
  std::string lines;
  for (int i = 0; i < 5000; ++i)
    lines += R"({"w": [3, 1], "h": 2})"
             "\n";
  const bsp::Timeline timeline = study({ledger(2, lines)}).runs[0].on_machines[0].timeline;
  EXPECT_LE(timeline.slices.size(), 256);
  bsp::Breakdown sum;
  for (const auto& slice : timeline.slices) sum.add(slice.time);
  EXPECT_DOUBLE_EQ(sum.seconds(), 5000 * 6);
  ASSERT_EQ(timeline.spans.size(), 512);
  EXPECT_THAT(timeline.spans[3], testing::FieldsAre(1, 1, 0, 6, 1, 0, 2, 3, 0));
}

TEST_F(Diagnosis, SumsTooManyLabelsBySourceLine) {
  std::string lines;
  for (int i = 0; i < 5000; ++i)
    lines += fmt::format(R"({{"label": "step {}", "source": "a.cpp:7", "w": 1, "h": 0}})"
                         "\n",
                         i);
  const bsp::Study all = study({ledger(2, lines)});
  const bsp::ProfileRow& last = all.runs[0].profile.rows().back();
  EXPECT_EQ(last.sums.count, 5000 - 4096);
  EXPECT_EQ(last.source, "a.cpp:7");
  EXPECT_THAT(bsp::report::page_html(all), HasSubstr("Labels after the first 4096 are summed"));
}

TEST_F(Diagnosis, FindsTheLargestEfficientRankCount) {
  std::vector<std::string> paths;
  for (const int p : {16, 1, 4, 8, 2})
    paths.push_back(ledger(p, fmt::format(R"({{"w": {}, "h": 19}})", 800 / p)));
  // 820 / (8 * 120) is 85%, and 820 / (16 * 70) is 73%.
  EXPECT_THAT(bsp::report::study_json(study(paths)), HasSubstr(R"("efficient_ranks": 8)"));
}

TEST_F(Diagnosis, QuotesARunUnderMpiBeforeOneInASingleProcess) {
  const auto timed = [&](int p, int workers, int seconds) {
    return ledger(p, fmt::format(R"({{"w": 1, "h": 1, "compute": {}, "l": 1}})", seconds - 1),
                  workers);
  };
  const auto answer = [&](std::vector<std::string> paths) {
    std::string text = bsp::report::answer_text(study(std::move(paths)), false);
    std::ranges::replace(text, '\n', ' ');
    return text;
  };
  const std::string launched = timed(2, 0, 5);
  const std::string threaded = timed(2, 2, 3);
  const std::string rehearsed = timed(8, 2, 2);
  const auto quotes_launched = HasSubstr("The real run on 2 ranks took 5.00 s");
  EXPECT_THAT(answer({launched, threaded, rehearsed}), quotes_launched);
  EXPECT_THAT(answer({launched, timed(4, 4, 2), rehearsed}), quotes_launched);
  EXPECT_THAT(answer({threaded, launched}), quotes_launched);
  EXPECT_THAT(answer({threaded, rehearsed}), HasSubstr("on 2 ranks in one process took 3.00 s"));
}

TEST_F(Diagnosis, KeepsProblemsApartUnlessTheyGrowWithTheRanks) {
  const auto sized = [&](int p, int n) {
    return ledger(p, fmt::format(R"({{"record": "parameters", "values": {{"n": {}}}}})"
                                 "\n"
                                 R"({{"w": {}, "h": 0}})",
                                 n, n / p));
  };
  EXPECT_EQ(study({sized(1, 100), sized(2, 100), sized(1, 900), sized(2, 900)}).series.size(), 2);
  const bsp::Study weak = study({sized(1, 100), sized(2, 200), sized(4, 400)});
  ASSERT_EQ(weak.series.size(), 1);
  EXPECT_DOUBLE_EQ(weak.series[0].scalings[0].rows[2].efficiency, 1);
}

TEST_F(Diagnosis, LeavesAPartialRunOutOfTheScaling) {
  const bsp::Study all =
      study({ledger(1, R"({"w": 100, "h": 0})"), ledger(2, R"({"w": 50, "h": 0})"),
             ledger(4, "{\"w\": 1, \"h\": 0}\n{\"w\": ")});
  EXPECT_EQ(all.series_of(0).runs.size(), 2);
}

TEST_F(Diagnosis, KeepsAPageOfManyLargeRunsUnderFiveMegabytes) {
  std::string lines;
  for (int i = 0; i < 300; ++i)
    lines += fmt::format(R"({{"label": "{}{}", "w": 1.37, "h": 3}})"
                         "\n",
                         i, std::string(150, '<'));
  std::vector<std::string> paths;
  for (int p = 4096; p < 4126; ++p) paths.push_back(ledger(p, lines));
  const std::string page = bsp::report::page_html(study(paths));
  EXPECT_LE(page.size(), 5'000'000);
  EXPECT_THAT(page, HasSubstr("longest rows, and sums the other"));
}

}  // namespace
