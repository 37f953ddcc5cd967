#include <cmath>

#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/report/job_plan.hpp>

namespace {

using testing::HasSubstr;
using testing::Not;

/// Ten hours on 4 nodes of 64 ranks, with 10 saves of 256 GB that take a minute each.
bsp::ScalingRow saving_run() {
  bsp::ScalingRow row{.prediction = {}, .nodes = 4, .memory_fit = bsp::MemoryFit::fits};
  bsp::Prediction& prediction = row.prediction;
  prediction.p = 256;
  prediction.predicted_seconds = 36'000;
  prediction.interval = {30'000, 90'000};
  prediction.memory_bytes = 3e9;
  prediction.reads_compute_times = true;
  bsp::PredictionRow write{{"solve/checkpoint", "write", "", "", {}}, {}};
  write.steps.sums.bytes = 1e10;
  write.cost.supersteps = 10;
  write.cost.predicted_seconds = write.cost.compute_seconds = 600;
  prediction.rows = {write};
  return row;
}

TEST(CheckpointInterval, IsWithinAHairOfTheBestOfAllIntervals) {
  for (const double save_seconds : {1.0, 300.0, 20'000.0}) {
    constexpr double mtbf = 86'400;
    const auto overhead_at = [&](double interval) {
      return (mtbf * std::exp(save_seconds / mtbf) *
              (std::exp((interval + save_seconds) / mtbf) - 1) / interval) -
             1;
    };
    double least = HUGE_VAL;
    for (int seconds = 10; seconds < 200'000; seconds += 10)
      least = std::min(least, overhead_at(seconds));
    const bsp::CheckpointInterval advised = bsp::checkpoint_interval(save_seconds, mtbf);
    EXPECT_NEAR(overhead_at(advised.compute_seconds) / least, 1, 1e-3) << save_seconds;
    EXPECT_NEAR(advised.overhead / least, 1, 1e-3) << save_seconds;
  }
}

TEST(SaveCost, ComesFromTheRecordedSavesTheDiskOrTheMemory) {
  bsp::Prediction prediction = saving_run().prediction;
  EXPECT_EQ(bsp::save_cost(prediction, 0).value_or(bsp::SaveCost{}).seconds, 60);
  EXPECT_EQ(bsp::save_cost(prediction, 1e9).value_or(bsp::SaveCost{}).seconds, 256);
  prediction.rows[0].steps.phase = "my checkpoint";
  EXPECT_FALSE(bsp::save_cost(prediction, 0));
  EXPECT_EQ(bsp::save_cost(prediction, 1e9).value_or(bsp::SaveCost{}).seconds, 768);
}

TEST(SbatchHeader, CoversTheTopOfTheIntervalAndASlowerDisk) {
  bsp::ScalingRow row = saving_run();
  const std::string header = bsp::report::sbatch_header(row, 64, {});
  EXPECT_THAT(header, testing::StartsWith("#!/bin/bash\n#SBATCH --nodes=4\n#SBATCH --ntasks=256\n"
                                          "#SBATCH --ntasks-per-node=64\n"));
  EXPECT_THAT(header, HasSubstr("--time=1-01:01:00\n"));
  EXPECT_THAT(header, Not(HasSubstr("--signal")));
  EXPECT_THAT(header, Not(HasSubstr("--gpus")));
  row.prediction.gpu.emplace().gpus_per_node = 4;
  EXPECT_THAT(bsp::report::sbatch_header(row, 8, {}), HasSubstr("--gpus-per-node=4\n"));
  row.prediction.gpu.reset();
  // 10 saves of 2,560 s, in place of 60.
  EXPECT_THAT(bsp::report::sbatch_header(row, 64, {.disk_bandwidth = 1e8}),
              HasSubstr("--time=1-07:58:00\n"));

  row.prediction.rows.push_back({{"solve", "stop signal", "", "", {}}, {}});
  row.prediction.rows.back().cost.supersteps = 8999;
  EXPECT_THAT(bsp::report::sbatch_header(row, 64, {}),
              HasSubstr("--time=1-01:05:00\n#SBATCH --signal=USR1@190\n#SBATCH --requeue\n"));
}

TEST(SbatchHeader, IsRefusedForARunThatDoesNotFitOrHasNoKnownTime) {
  bsp::ScalingRow row = saving_run();
  row.memory_fit = bsp::MemoryFit::exceeds;
  EXPECT_THROW(std::ignore = bsp::report::sbatch_header(row, 64, {}), bsp::Error);
  row = saving_run();
  row.prediction.estimates = bsp::CostEstimates{{}, {}, {}, {36'000, {1000, 1e6}}};
  EXPECT_THROW(std::ignore = bsp::report::sbatch_header(row, 64, {}), bsp::Error);
}

}  // namespace
