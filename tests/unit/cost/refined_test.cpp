#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/prediction.hpp>

#include "support/files.hpp"

namespace {

using testing::Contains;
using testing::HasSubstr;

/// Round numbers: inside a node a byte takes 1 ns, and between nodes 10 ns.
bsp::Machine cluster() {
  bsp::Machine machine{.p = 8, .r = 1e9, .g = 1e-8, .l = 1e-5};
  machine.node = {.ranks = 4, .bandwidth = {{{1e6, 1e10}, {1e7, 1e9}}}};
  machine.inside = {.l = {{{2, 1e-6}, {4, 2e-6}}},
                    .message = {{{1, 1e-9}, {1e9, 1}}},
                    .put_request = 1e-7,
                    .one_way = 0.25};
  machine.between = {
      .l = {{{2, 1e-5}}}, .message = {{{1, 1e-8}, {1e9, 10}}}, .node_bandwidth = 2e8};
  return machine;
}

bsp::Prediction price(int p, const std::string& lines, int ranks_per_node = 0,
                      const bsp::Machine& machine = cluster()) {
  const test::Scratch scratch;
  const std::string header = fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": {}}})", p);
  return bsp::predict_file(scratch.write("run.jsonl", header + "\n" + lines), machine,
                           {.ranks_per_node = ranks_per_node});
}

/// Each of p ranks sends 8,000 bytes to the one `distance` on.
std::string shift(int p, int distance) {
  std::string lines =
      fmt::format(R"({{"w": 0, "h": 1000, "volume": {}, "partners": 1}})", 1000 * p);
  for (int rank = 0; rank < p; ++rank) {
    lines += fmt::format(
        "\n"
        R"({{"record": "totals", "rank": {}, "count": 1, "traffic": [[{}, 13, 1, 8000]]}})",
        rank, rank ^ distance);
  }
  return lines;
}

TEST(Refined, IsTheDefaultWhereTheMachineAllowsAndShowsClassicBesideIt) {
  const std::string line = R"({"w": 1e6, "h": 0})";
  const auto prediction = price(4, line);
  EXPECT_EQ(prediction.model, "refined");
  EXPECT_DOUBLE_EQ(prediction.predicted_seconds, 1e-3 + 2e-6);
  EXPECT_DOUBLE_EQ(prediction.classic_seconds.value_or(0), 1e-3 + 1e-5);
  const auto [low, high] = prediction.interval.value_or(bsp::Interval{});
  EXPECT_TRUE(low < prediction.predicted_seconds && prediction.predicted_seconds < high);

  const bsp::Machine plain{.r = 1, .g = 1, .l = 1};
  EXPECT_EQ(price(4, line, 0, plain).model, "classic");
  bsp::Ledger ledger;
  ledger.p = 1;
  EXPECT_THROW(std::ignore = bsp::predict(ledger, plain, {.model = bsp::CostModel::refined}),
               bsp::UsageError);
}

TEST(Refined, ATokenBucketLetsPassWhatComputeHasSavedUp) {
  bsp::Machine machine = cluster();
  machine.between = {.l = {{{2, 0}}}, .message = {{{1, 1e-8}, {1e9, 10}}}, .burst = 1e-4};
  // Each message takes 80 us, and the first follows a millisecond of compute.
  const std::string lines = R"({"w": 1e6, "h": 1000, "partners": 1, "method": "messages"}
{"w": 0, "h": 1000, "partners": 1, "method": "messages"}
{"w": 0, "h": 1000, "partners": 1, "method": "messages"})";
  EXPECT_NEAR(price(2, lines, 1, machine).communication_seconds, 240e-6 - 100e-6, 1e-9);
}

TEST(Refined, ATokenBucketSpeedsUpNothingInsideANode) {
  bsp::Machine machine = cluster();
  machine.between = {.l = {{{2, 0}}}, .message = {{{1, 1e-8}, {1e9, 10}}}, .burst = 1e-4};
  const std::string line = R"({"w": 1e6, "h": 3000, "reduced": [8000, 4], "addressed": [0, 0, 0]})";
  EXPECT_NEAR(price(4, line, 4, machine).communication_seconds, 3 * 8e-6, 1e-12);
}

TEST(Refined, AFullPipelineHidesTheLatencyOfShortMessagesOnly) {
  const auto step = [](int words, const char* keys) {
    return price(
        2,
        fmt::format(
            R"({{"w": 0, "h": {}, "partners": 1, "method": "messages", "neighbours": true{}}})",
            words, keys),
        1);
  };
  const char* serial = R"(, "pipelined": true, "serial": true)";
  EXPECT_DOUBLE_EQ(step(1000, "").latency_seconds, 1e-5);
  EXPECT_DOUBLE_EQ(step(1000, serial).predicted_seconds, 8e-5);
  EXPECT_DOUBLE_EQ(step(100'000, serial).predicted_seconds,
                   2 * step(100'000, "").predicted_seconds);
}

TEST(Refined, MpisAllToAllOfShortPartsTakesBrucksRounds) {
  const auto seconds = [](int part_words) {
    return price(
               64,
               fmt::format(
                   R"({{"w": 0, "h": {}, "partners": 63, "method": "messages", "collective": "all_to_all"}})",
                   63 * part_words),
               1)
        .communication_seconds;
  };
  EXPECT_NEAR(seconds(10), 6 * (63 * 80 * 1e-8) / 2, 1e-9);
  EXPECT_NEAR(seconds(1000), 63 * 8000 * 1e-8, 1e-9);
}

TEST(Refined, UntimedWorkFollowsTheRoofline) {
  EXPECT_DOUBLE_EQ(price(1, R"({"w": 1e6, "bytes": 1e8, "h": 0})").compute_seconds, 0.1);
  EXPECT_DOUBLE_EQ(price(1, R"({"w": 1e9, "bytes": 1e8, "h": 0})").compute_seconds, 1);
}

TEST(Refined, TimedComputeGoesByTheFlopRateAndItsMemoryTrafficByTheBandwidth) {
  const std::string recorder = R"(
{"record": "memory", "rank": 0, "data_bytes": 1e7}
{"record": "rates", "processor": "laptop", "r": 2e9, "bandwidth": [[1e6, 4e9]]})";
  EXPECT_DOUBLE_EQ(price(4, R"({"compute": 1, "h": 0})" + recorder).compute_seconds, 2);
  // A quarter of a second was memory, which is four times slower there.
  const auto prediction = price(4, R"({"compute": 1, "bytes": 1e9, "h": 0})" + recorder);
  EXPECT_DOUBLE_EQ(prediction.compute_seconds, (0.75 * 2) + 1);
  EXPECT_THAT(prediction.warnings, Contains(HasSubstr("another processor")));
  EXPECT_FALSE(prediction.error());
}

TEST(Refined, HyperthreadsSlowADaxpyMoreThanTheyAreTakenToSlowAProgram) {
  const auto with_r_alone = [](double r_alone) {
    bsp::Machine machine = cluster();
    machine.node = {.ranks = 4, .bandwidth = {{{1, 1e9}}}, .r_alone = r_alone};
    auto& probe = machine.probe.emplace();
    probe.loaded = {"same", 1e9, {{{1, 1e9}}}};
    probe.alone = {"same", r_alone, {{{1, 1e9}}}};
    const test::Scratch scratch;
    return bsp::predict_file(
        scratch.write("run.jsonl", R"({"format": "bsp-ledger", "version": 1, "p": 4, "workers": 1}
{"compute": 1, "h": 0}
{"record": "rates", "processor": "same", "r": 2.6e9, "bandwidth": [[1, 1e9]]})"),
        machine);
  };
  EXPECT_DOUBLE_EQ(with_r_alone(1.2e9).compute_seconds, 1.2);
  const bsp::Prediction shared = with_r_alone(2e9);
  EXPECT_DOUBLE_EQ(shared.compute_seconds, 1.3);
  EXPECT_THAT(shared.warnings, testing::IsEmpty());
  const auto [low, high] = shared.interval.value_or(bsp::Interval{});
  EXPECT_LT(low, 1);
  EXPECT_GT(high, 2);
}

TEST(Refined, OnTheSameProcessorTheProbeStandsForTheLedgersRatesButEditsStillCount) {
  bsp::Machine machine = cluster();
  machine.probe.emplace().loaded = {"same", 1e9, {{{1, 1e9}}}};
  const std::string lines = R"({"compute": 1, "h": 0}
{"record": "rates", "processor": "same", "r": 3e9, "bandwidth": [[1, 1e9]]})";
  EXPECT_DOUBLE_EQ(price(4, lines, 0, machine).compute_seconds, 1);
  machine.r *= 2;
  EXPECT_DOUBLE_EQ(price(4, lines, 0, machine).compute_seconds, 0.5);
}

TEST(Refined, ReadsNoCommunicationTimes) {
  const auto with = [](double seconds) {
    return price(
        8,
        fmt::format(
            R"({{"compute": 1, "h": 99, "l": {0}, "wait": {0}, "transfer": {0}, "seconds": {0}}})",
            seconds));
  };
  EXPECT_EQ(with(2).predicted_seconds, with(50).predicted_seconds);
  EXPECT_NE(with(2).measured_seconds, with(50).measured_seconds);
}

TEST(Refined, NoiseIsNotImbalanceButEvidenceOfItIsHeard) {
  const auto slowest = [](const std::string& keys, const std::string& records = "") {
    return price(1000, R"({"h": 0, )" + keys + "}" + records).compute_seconds;
  };
  const std::string outlier = R"("compute": [5e-4, 1e-5], "typical_compute": [9e-6, 0.15])";
  EXPECT_DOUBLE_EQ(slowest(outlier), 1e-5);
  EXPECT_DOUBLE_EQ(slowest(outlier + R"(, "w": 30, "w_mean": 10)"), 3e-5);
  EXPECT_DOUBLE_EQ(slowest(outlier, R"(
{"record": "totals", "rank": 0, "count": 9, "steady_compute": 3, "traffic": []}
{"record": "totals", "rank": 1, "count": 9, "steady_compute": 1, "traffic": []})"),
                   1.5e-5);
  EXPECT_DOUBLE_EQ(slowest(R"("compute": [19, 10], "typical_compute": [10, 0.02])"), 19);
  // Half of the ranks take three times as long; one rank does nearly all.
  EXPECT_DOUBLE_EQ(slowest(R"("compute": [3e-5, 2e-5], "typical_compute": [1.73e-5, 0.55])"), 3e-5);
  EXPECT_DOUBLE_EQ(slowest(R"("compute": [5e-3, 6e-6], "typical_compute": [1e-6, 0.3])"), 5e-3);
}

TEST(Refined, ASlowCoreInARehearsalIsNotImbalance) {
  const auto slowest = [](int workers, double of_odd_ranks, double of_rank_two = 3) {
    std::string text =
        fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": 16, "workers": {}}}
{{"h": 0, "compute": [9e-5, 4e-5], "typical_compute": [3.87e-5, 0.32]}})",
                    workers);
    for (int rank = 0; rank < 16; ++rank) {
      const double of_even_rank = rank == 2 ? of_rank_two : 3;
      text += fmt::format(
          "\n"
          R"({{"record": "totals", "rank": {}, "count": 9, "steady_compute": {}, "traffic": []}})",
          rank, rank % 2 == 1 ? of_odd_ranks : of_even_rank);
    }
    const test::Scratch scratch;
    return bsp::predict_file(scratch.write("run.jsonl", text), cluster()).compute_seconds;
  };
  EXPECT_NEAR(slowest(2, 5), 4e-5, 1e-9);
  EXPECT_GT(slowest(1, 5), 5e-5);
  EXPECT_GT(slowest(2, 9), 5e-5);
  EXPECT_NEAR(slowest(2, 5, 6), 8e-5 * 16 / 17, 1e-9);
}

TEST(Refined, TellsTrafficInsideANodeFromThatWhichSharesItsLink) {
  EXPECT_NEAR(price(8, shift(8, 1)).communication_seconds, 8e-6, 1e-12);
  EXPECT_NEAR(price(8, shift(8, 4), 1).communication_seconds, 8e-5, 1e-12);
  EXPECT_NEAR(price(8, shift(8, 4)).communication_seconds, 4 * 8000 / 2e8, 1e-12);
}

TEST(Refined, RanksWithinANodeTakeTheirTimeThoughTheNetworkIsFaster) {
  bsp::Machine machine = cluster();
  machine.inside = {.l = {{{4, 2e-6}}}, .message = {{{1, 1e-7}, {1e9, 100}}}};
  std::string ring = R"({"w": 0, "h": 1000, "volume": 5000, "partners": 1})";
  for (int rank = 0; rank < 5; ++rank) {
    ring += fmt::format(
        "\n"
        R"({{"record": "totals", "rank": {}, "count": 1, "traffic": [[{}, 13, 1, 8000]]}})",
        rank, (rank + 1) % 5);
  }
  EXPECT_NEAR(price(5, ring, 4, machine).communication_seconds, 8e-4, 1e-12);
  EXPECT_NEAR(price(5, ring, 1, machine).communication_seconds, 8e-5, 1e-12);
}

/// Eight times, a root sends 8,000 bytes to each other rank. With `all_follow`, each rank then
/// does.
std::string from_roots(bool take_turns, bool all_follow) {
  std::string lines = R"({"count": 8, "w": 0, "h": 7000, "volume": 7000, "partners": 7})";
  if (all_follow)
    lines +=
        "\n"
        R"({"count": 8, "w": 0, "h": 7000, "volume": 56000, "partners": 7})";
  for (int rank = 0; rank < 8; ++rank) {
    const int as_root = take_turns ? 1 : 8 * static_cast<int>(rank == 0);
    const int messages = as_root + (all_follow ? 8 : 0);
    std::vector<std::array<int, 4>> traffic;
    for (int to = 0; to < 8; ++to) {
      if (to != rank && messages > 0) traffic.push_back({to, 13, messages, 8000 * messages});
    }
    lines += fmt::format(
        "\n"
        R"({{"record": "totals", "rank": {}, "count": 8, "traffic": {}}})",
        rank, traffic);
  }
  return lines;
}

TEST(Refined, RanksThatTakeTurnsDoNotShareTheirNodesLink) {
  const double root_seconds = (0.25 * 3 * 8e-6) + (4 * 8e-5);
  const double all_seconds = (3 * 8e-6) + (4 * 4 * 8000 / 2e8);
  for (const bool take_turns : {false, true}) {
    SCOPED_TRACE(take_turns);
    EXPECT_NEAR(price(8, from_roots(take_turns, false)).communication_seconds, 8 * root_seconds,
                1e-12);
    EXPECT_NEAR(price(8, from_roots(take_turns, true)).communication_seconds,
                8 * (root_seconds + all_seconds), 1e-12);
  }
}

TEST(Refined, PricesRequestsAndLoneSenders) {
  EXPECT_NEAR(
      price(4, R"({"w": 0, "h": 1000, "volume": 4000, "requests": 1000})").communication_seconds,
      8e-6 + 1e-4, 1e-12);
  EXPECT_NEAR(price(4, R"({"w": 0, "sent": [999, 0, 0, 0], "received": [0, 333, 333, 333]})")
                  .communication_seconds,
              0.25 * 7992e-9, 1e-12);
}

TEST(Refined, LatencyGrowsByRoundsAndGetsPayItTwice) {
  const auto prediction = price(1024, R"({"w": 0, "h": 0})");
  EXPECT_DOUBLE_EQ(prediction.latency_seconds, (2 * 2e-6) + (8 * 1e-5));
  EXPECT_THAT(prediction.warnings, Contains(HasSubstr("extrapolated from 2 nodes")));
  EXPECT_DOUBLE_EQ(price(4, R"({"w": 0, "h": 1, "method": "gets"})").latency_seconds, 4e-6);
}

TEST(Refined, ResultsAndBuffersPayForFreshMemoryOnceAndAKeptPartForItsCopy) {
  bsp::Machine machine = cluster();
  machine.node = {.ranks = 4, .bandwidth = {{{1, 1e9}}}, .first_touch = 1e-6, .put_byte = 1e-7};
  const auto extra_seconds = [&](const std::string& lines) {
    return price(4, lines, 0, machine).communication_seconds -
           price(4, lines).communication_seconds;
  };
  const std::string line =
      R"({"w": 0, "h": 10, "kept": 90, "collective": "all_to_all", "method": "parts"})"
      "\n";
  EXPECT_NEAR(extra_seconds(line + line), (8e-6 * (100 + 10)) + (2 * 8e-7 * 90), 1e-12);
  EXPECT_NEAR(extra_seconds(line + R"({"w": 0, "h": 15, "label": "puts"})") - extra_seconds(line),
              8e-6 * 5, 1e-12);
}

TEST(Refined, ASplitCostsWhatWasProbedAndGrowsAsTheBarrierDoes) {
  const std::string line = R"({"w": 0, "h": 0, "collective": "split"})";
  bsp::Machine machine = cluster();
  EXPECT_DOUBLE_EQ(price(4, line, 1, machine).latency_seconds, 2e-5 * (1 + 4));
  machine.between = {.l = {{{2, 1e-5}}}, .message = {{{1, 1e-8}}}, .split = 9e-5};
  EXPECT_DOUBLE_EQ(price(4, line, 1, machine).latency_seconds, 2e-5 * (1 + 9));
}

TEST(Refined, AReductionCostsItsRoundsAndNotItsH) {
  const auto prediction = price(1024, R"({"w": 0, "h": 1023, "reduced": [8, 1024]})", 1);
  EXPECT_NEAR(prediction.communication_seconds, 55 * 8e-8, 1e-12);
}

TEST(Refined, SaysWhenTheNetworkWasNeverProbed) {
  bsp::Machine laptop = cluster();
  laptop.between.reset();
  EXPECT_THAT(price(64, R"({"w": 0, "h": 1})", 0, laptop).warnings,
              Contains(HasSubstr("probed on one node")));
  EXPECT_THAT(price(4, R"({"w": 0, "h": 1})", 0, laptop).warnings, testing::IsEmpty());
}

}  // namespace
