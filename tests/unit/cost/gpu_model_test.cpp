#include <gmock/gmock.h>

#include <bsp/bsp.hpp>
#include <bsp/cost/gpu.hpp>
#include <bsp/cost/prediction.hpp>

#include "round_figures.hpp"
#include "support/files.hpp"

namespace {

using bsp::KernelCost;
using test::round_card;
using testing::HasSubstr;
using testing::ThrowsMessage;

KernelCost cost_of(const bsp::Launch& launch) {
  return KernelCost::of(launch, round_card());
}

TEST(GpuModel, AKernelTakesItsLaunchAndTheLongerOfFlopsAndBytes) {
  EXPECT_DOUBLE_EQ(cost_of({.flops = 1e9, .bytes = 1e7}).seconds, 5e-6 + 1e-3);
  EXPECT_DOUBLE_EQ(cost_of({.flops = 1e9, .bytes = 1e9}).seconds, 5e-6 + 1e-2);
  EXPECT_DOUBLE_EQ(cost_of({.flops = 1e9, .element_bytes = 4}).compute_seconds, 5e-4);
}

TEST(GpuModel, TilesAndWavesAreWhole) {
  const KernelCost tiled = cost_of({.items = {40, 31, 1}, .tile = {10, 10, 1}, .threads = 100});
  EXPECT_EQ(tiled.padded_items, (bsp::Launch::Shape{40, 40, 1}));
  EXPECT_DOUBLE_EQ(tiled.tile_efficiency, 31.0 / 40);
  EXPECT_DOUBLE_EQ(tiled.lane_efficiency, 100.0 / 128);

  const KernelCost waves = cost_of({.flops = 1e9, .items = {20 * 256, 1, 1}});
  EXPECT_EQ(waves.waves, 2);
  EXPECT_EQ(waves.last_wave_idle, 0.75);
  EXPECT_DOUBLE_EQ(waves.compute_seconds, 1e-3 * 32 / 20);
}

TEST(GpuModel, BranchesStridesWideWarpsAndLowOccupancySlowIt) {
  EXPECT_DOUBLE_EQ(cost_of({.flops = 1e9, .branch_efficiency = 0.5}).compute_seconds, 2e-3);
  EXPECT_DOUBLE_EQ(cost_of({.bytes = 1e9, .stride = 2}).memory_seconds, 2e-2);
  EXPECT_DOUBLE_EQ(cost_of({.bytes = 1e9, .stride = 1000}).memory_seconds, 4e-2);
  EXPECT_DOUBLE_EQ(cost_of({.bytes = 1e9, .registers = 128}).memory_seconds, 2e-2);
  bsp::Gpu wide = round_card();
  wide.warp_size = 64;
  EXPECT_EQ(KernelCost::of({.items = {96, 1, 1}, .threads = 96}, wide).lane_efficiency, 0.75);
  EXPECT_THAT([] { cost_of({.threads = 1024, .registers = 128}); },
              ThrowsMessage<bsp::UsageError>(HasSubstr("runs out of registers")));
}

TEST(GpuModel, ThreadsWithLittleTrafficUnderWayNeedMoreOccupancy) {
  // The share of the card's bandwidth, at the occupancy of 50% that a copy of doubles needs.
  const auto reached = [](double thread_bytes) {
    const double threads = 16 * 512;
    const bsp::Launch launch{.bytes = thread_bytes * threads,
                             .items = {threads, 1, 1},
                             .tile = {512, 1, 1},
                             .threads = 512,
                             .registers = 64,
                             .element_bytes = 4};
    return launch.bytes / cost_of(launch).memory_seconds / round_card().bandwidth;
  };
  EXPECT_DOUBLE_EQ(reached(16), 1);
  EXPECT_DOUBLE_EQ(reached(8), 0.5);
  EXPECT_DOUBLE_EQ(reached(1), reached(4));
}

// scripts/clusters runs a program with these launches.
TEST(GpuModel, PredictsTeaLeafOnAV100Within15Percent) {
  if (!test::has_real_data()) GTEST_SKIP() << test::no_real_data;
  const bsp::Gpu v100 = bsp::Gpu::find("v100");
  const std::string profile =
      test::read_file(test::real_data("clusters/gpu-cards/tealeaf.v100-sxm2-16gb.txt"));
  for (const auto& [kernel, fields] : {std::pair("calc_w", 4), {"calc_ur", 6}, {"calc_p", 3}}) {
    const bsp::Launch launch{.bytes = fields * 8 * 16e6, .items = {16e6, 1, 1}};
    const std::string key = std::string(kernel) + "\" :";
    const double milliseconds = std::stod(profile.substr(profile.find(key) + key.size()));
    EXPECT_NEAR(36'867e3 * KernelCost::of(launch, v100).seconds / milliseconds, 1, 0.15) << kernel;
  }
}

TEST(GpuModel, ATypedLedgerGivesTheThreeTermsWhateverItsMeasuredTimes) {
  const test::Scratch scratch;
  const auto predicted = [&](const std::string& seconds) {
    const std::string path = scratch.write(
        "gpu.jsonl",
        R"({"format": "bsp-ledger", "version": 1, "p": 2})"
        "\n"
        R"({"count": 2, "w": 1e6, "h": 0, "gpu": [{"w": 1e6, "operations": [{"h2d": 1e7}, {"d2h": 1e7}, )"
        R"({"kernel": "k", "flops": 3e9, "seconds": )" +
            seconds + "}]}]}\n");
    return bsp::predict(bsp::Ledger::load(path), bsp::Machine{.r = 1e9}, {.gpu = round_card()});
  };
  const bsp::Prediction prediction = predicted("1");
  const bsp::GpuPrediction gpu = prediction.gpu.value_or(bsp::GpuPrediction());
  EXPECT_EQ(gpu.h2d_bytes, 2e7);
  EXPECT_DOUBLE_EQ(gpu.h2d_seconds, 2 * 1.01e-3);
  EXPECT_DOUBLE_EQ(gpu.d2h_seconds, 2 * 2.01e-3);
  EXPECT_DOUBLE_EQ(gpu.kernel_seconds, 2 * 3.005e-3);
  EXPECT_EQ(gpu.measured_kernel_seconds, 2);
  EXPECT_DOUBLE_EQ(prediction.predicted_seconds, 2e-3 + gpu.seconds());
  EXPECT_EQ(predicted("7").predicted_seconds, prediction.predicted_seconds);
}

TEST(GpuFile, ComesBackAsItWasWrittenAndNamesABadField) {
  const test::Scratch scratch;
  for (const bsp::Gpu& gpu : bsp::Gpu::bundled()) {
    EXPECT_TRUE(gpu.is_measured);
    EXPECT_GT(gpu.memory_bytes, 0);
    EXPECT_EQ(gpu.assumed.empty(), gpu.name == "h100");
    EXPECT_EQ(bsp::Gpu::find(scratch.write("card.json", gpu.to_json())).to_json(), gpu.to_json());
  }
  const std::string path = scratch.write(
      "odd.json", R"({"format": "bsp-gpu", "version": 1, "sms": 4, "warp_size": 48})");
  EXPECT_THAT([&] { std::ignore = bsp::Gpu::find(path); },
              ThrowsMessage<bsp::FileError>(HasSubstr("must be 32 or 64")));
}

}  // namespace
