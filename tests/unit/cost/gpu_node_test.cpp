#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/core/error.hpp>
#include <bsp/report/job_plan.hpp>
#include <bsp/report/report.hpp>

#include "round_figures.hpp"
#include "support/files.hpp"

namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class GpuNode : public testing::Test {
 protected:
  [[nodiscard]] bsp::Prediction predict(int p, const std::string& lines,
                                        bsp::PredictOptions options) const {
    if (!options.gpu) options.gpu = test::round_card();
    const std::string header =
        fmt::format(R"({{"format": "bsp-ledger", "version": 1, "p": {}}})", p);
    return bsp::predict_file(scratch.write("run.jsonl", header + "\n" + lines + "\n"), machine,
                             options);
  }

  [[nodiscard]] nlohmann::json answer(int p, const std::string& lines,
                                      const bsp::PredictOptions& options) const {
    return nlohmann::json::parse(bsp::report::prediction_json(predict(p, lines, options)));
  }

  [[nodiscard]] static std::string step_of(const std::string& operations) {
    return R"({"step": 0, "w": 0, "h": 0, "gpu": [{"operations": [)" + operations + "]}]}\n";
  }

  [[nodiscard]] static std::string memory_of(double device_bytes) {
    return R"({"record": "memory", "rank": 0, "peak_bytes": 1e6, "data_bytes": 1e6})"
           "\n" +
           fmt::format(R"({{"record": "gpu_memory", "rank": 0, "peak_bytes": {}}})", device_bytes);
  }

  /// A rank sends 1e7 bytes to another, while a kernel passes over `interior_bytes`.
  [[nodiscard]] static std::string ghost_exchange(double interior_bytes) {
    return fmt::format(
        R"x({{"step": 0, "label": "ghosts", "collective": "halo", "method": "parts", "neighbours": true, )x"
        R"x("w": 0, "overlap_w": 0, "h": 1.25e6, "partners": 1, "gpu": [{{"operations": [)x"
        R"x({{"kernel": "(pack)", "bytes": 2e7}}, {{"d2h": 1e7, "message": true}}, )x"
        R"x({{"kernel": "interior", "bytes": {}, "overlapped": true}}, )x"
        R"x({{"h2d": 1e7, "message": true, "overlapped": true}}, {{"kernel": "(unpack)", "bytes": 2e7}}]}}]}})x"
        "\n",
        interior_bytes);
  }

  static constexpr double packing_seconds = 2 * 2.05e-4;
  static constexpr double staging_seconds = 2.01e-3 + 1.01e-3;
  const std::string stream = step_of(R"({"kernel": "k", "bytes": 1e9})");
  test::Scratch scratch;
  bsp::Machine machine = test::round_cluster();
};

TEST_F(GpuNode, HasARankForEachCardAndSaysWhatItAssumes) {
  const bsp::Prediction assumed = predict(16, stream, {});
  EXPECT_EQ(assumed.ranks_per_node, 4);
  EXPECT_THAT(assumed.warnings, Contains(HasSubstr("taken to have 4 cards")));
  const bsp::Prediction given = predict(16, stream, {.gpus_per_node = 8});
  EXPECT_EQ(given.ranks_per_node, 8);
  EXPECT_THAT(given.warnings, Not(Contains(HasSubstr("cards"))));
  EXPECT_THAT(predict(16, stream, {.ranks_per_node = 16}).warnings,
              Contains(HasSubstr("16 cards")));
  EXPECT_EQ(predict(80, R"({"step": 0, "label": "gpu", "w": 1, "h": 0})", {}).ranks_per_node, 40);
  EXPECT_THROW(std::ignore = predict(2, stream, {.gpus_per_node = -1}), bsp::UsageError);
}

TEST_F(GpuNode, TheKernelsOfGroupsAreThoseOfTheBusiestBetweenTwoBarriers) {
  const auto in_group = [](const char* members, const char* kernel, double bytes) {
    return fmt::format(
        R"({{"group": {}, "count": 4, "w": 0, "h": 0, "gpu": [{{"operations": [{{"kernel": "{}", "bytes": {}}}]}}]}})"
        "\n",
        members, kernel, bytes);
  };
  const bsp::Prediction prediction =
      predict(8,
              in_group("[0]", "heavy", 1e9) + in_group("[1, 2, 3, 4, 5, 6, 7]", "light", 1e7) +
                  R"({"w": 0, "h": 0})"
                  "\n" +
                  in_group("[0]", "light", 1e7) + in_group("[1, 2]", "heavy", 1e9),
              {});
  const bsp::GpuPrediction gpu = prediction.gpu.value_or(bsp::GpuPrediction());
  EXPECT_NEAR(gpu.seconds(), 8 * (1e-2 + 5e-6), 1e-9);
  EXPECT_NEAR(gpu.seconds(), prediction.gpu_seconds, 1e-9);
  ASSERT_EQ(gpu.kernels.size(), 1);
  EXPECT_EQ(gpu.kernels[0].launches, 8);
}

TEST_F(GpuNode, RanksOnOneCardTakeTurnsAndShareItsMemory) {
  const std::string lines = stream + memory_of(4e9);
  const nlohmann::json alone = answer(12, lines, {.gpus_per_node = 2});
  EXPECT_EQ(alone.at("gpus"), 12);
  EXPECT_EQ(alone.at("fits_in_memory"), true);
  const nlohmann::json shared = answer(12, lines, {.ranks_per_node = 6, .gpus_per_node = 2});
  EXPECT_EQ(shared.at("gpus"), 4);
  EXPECT_DOUBLE_EQ(shared.at("predicted_seconds"), 3 * alone.at("predicted_seconds").get<double>());
  EXPECT_EQ(shared.at("memory_bytes_per_gpu"), 12e9);
  EXPECT_EQ(shared.at("fits_in_memory"), false);
  EXPECT_EQ(shared.at("gpus_needed"), 5);
}

TEST_F(GpuNode, WhetherItFitsIsUnknownWithoutEitherSize) {
  bsp::Gpu card = test::round_card();
  card.memory_bytes = 0;
  for (const nlohmann::json& unknown :
       {answer(4, stream + memory_of(0), {}), answer(4, stream + memory_of(1e6), {.gpu = card})}) {
    EXPECT_EQ(unknown.at("fits_in_memory"), nullptr);
    EXPECT_EQ(unknown.at("gpus_needed"), nullptr);
  }
}

TEST_F(GpuNode, CopiesShareTheHostsMemoryInTheRefinedModelOnly) {
  const std::string copy = step_of(R"({"h2d": 1e9})");
  EXPECT_DOUBLE_EQ(predict(8, copy, {.gpus_per_node = 4}).predicted_seconds, 1e-5 + 0.1);
  const bsp::Prediction crowded = predict(8, copy, {.gpus_per_node = 8});
  EXPECT_DOUBLE_EQ(crowded.predicted_seconds, 1e-5 + 0.2);
  EXPECT_DOUBLE_EQ(crowded.classic_seconds.value_or(0), 1e-5 + 0.1);
}

TEST_F(GpuNode, CardsShareTheNodesNetworkLink) {
  // Each of 8 ranks sends to the one 4 further on, so with 4 to a node all of it leaves.
  std::string lines = ghost_exchange(0);
  for (int rank = 0; rank < 8; ++rank) {
    lines += fmt::format(
        R"({{"record": "totals", "rank": {}, "label": "ghosts", "count": 1, "traffic": [[{}, 24, 1, 1e7]]}})"
        "\n",
        rank, (rank + 4) % 8);
  }
  EXPECT_NEAR(predict(8, lines, {.gpus_per_node = 1}).predicted_seconds,
              packing_seconds + staging_seconds + 0.01, 1e-9);
  EXPECT_NEAR(predict(8, lines, {}).predicted_seconds, packing_seconds + staging_seconds + 0.04,
              1e-9);
}

TEST_F(GpuNode, OverlappedKernelsHideTheStagingAndTheNetwork) {
  for (const int cards : {1, 2}) {
    const double exchange_seconds = staging_seconds + (cards == 1 ? 1e-2 : 1e-3);
    const bsp::Prediction brief = predict(2, ghost_exchange(1e8), {.gpus_per_node = cards});
    EXPECT_NEAR(brief.predicted_seconds, packing_seconds + exchange_seconds, 1e-9);
    EXPECT_NEAR(brief.hidden_seconds, 1.005e-3, 1e-9);
    const bsp::Prediction lasting = predict(2, ghost_exchange(1e10), {.gpus_per_node = cards});
    EXPECT_NEAR(lasting.predicted_seconds, packing_seconds + 0.100005, 1e-9);
    EXPECT_NEAR(lasting.hidden_seconds, exchange_seconds, 1e-9);
    EXPECT_NEAR(lasting.classic_seconds.value_or(0), packing_seconds + staging_seconds + 0.100005,
                1e-9);
  }
}

TEST_F(GpuNode, TransfersAreDirectWhereTheMachineHasTheirTimes) {
  const auto with = [&](bsp::GpuTransfer transfer, int cards) {
    return answer(2, ghost_exchange(0), {.gpus_per_node = cards, .gpu_transfer = transfer});
  };
  EXPECT_EQ(with(bsp::GpuTransfer::best, 1).at("gpu_transfer"), "staged");
  EXPECT_THAT(with(bsp::GpuTransfer::direct, 1).at("warnings").dump(),
              HasSubstr("no times of messages between GPUs"));

  bsp::Link between = machine.between.value_or(bsp::Link{});
  between.device_message = {{{1, 1.1e-9}, {1e9, 1.1}}};
  machine.between = between;
  const nlohmann::json direct = with(bsp::GpuTransfer::best, 1);
  EXPECT_EQ(direct.at("gpu_transfer"), "direct");
  EXPECT_EQ(direct.at("h2d_bytes"), 0);
  EXPECT_NEAR(direct.at("predicted_seconds"), packing_seconds + 0.011, 1e-9);
  EXPECT_NEAR(with(bsp::GpuTransfer::best, 2).at("predicted_seconds"), packing_seconds + 2.01e-3,
              1e-9);
  const nlohmann::json staged = with(bsp::GpuTransfer::staged, 1);
  EXPECT_DOUBLE_EQ(staged.at("staging_seconds"), staging_seconds);
  EXPECT_NEAR(staged.at("predicted_seconds"), packing_seconds + staging_seconds + 0.01, 1e-9);
}

TEST_F(GpuNode, CardsAreComparedWithAllTheCoresOfTheirNodes) {
  const nlohmann::json large = answer(8, stream, {.gpus_per_node = 2});
  EXPECT_DOUBLE_EQ(large.at("cpu_seconds"), 2 * 1e9 / 4e10);
  EXPECT_EQ(large.at("gpus_beat_cpus"), true);
  const std::string copying = step_of(R"({"h2d": 1e9}, {"kernel": "k", "bytes": 1e9})");
  EXPECT_EQ(answer(8, copying, {.gpus_per_node = 2}).at("gpus_beat_cpus"), false);
  EXPECT_EQ(answer(8, copying, {.gpus_per_node = 4}).at("gpus_beat_cpus"), nullptr);

  const bsp::Prediction undeclared = predict(8, step_of(R"({"kernel": "k"})"), {});
  EXPECT_THAT(undeclared.warnings, Contains(HasSubstr("declares neither flops nor bytes")));
  EXPECT_THAT(bsp::report::prediction_text(undeclared), HasSubstr("CPU nodes is unknown"));
}

TEST_F(GpuNode, TheSlurmHeaderAsksForTheCardsUnlessTheyAreTooSmall) {
  const auto header = [&](double device_bytes) {
    const bsp::Prediction prediction =
        predict(16, stream + memory_of(device_bytes), {.ranks_per_node = 8, .gpus_per_node = 2});
    return bsp::report::sbatch_header(bsp::compare_rank_counts({prediction}, 8, false).rows[0], 8,
                                      {});
  };
  EXPECT_THAT(header(1e9), HasSubstr("--gpus-per-node=2\n"));
  EXPECT_THAT(header(1e9), HasSubstr("needs 2"));
  EXPECT_THAT([&] { header(3e9); },
              testing::ThrowsMessage<bsp::Error>(HasSubstr("than the cards have")));
}

}  // namespace
