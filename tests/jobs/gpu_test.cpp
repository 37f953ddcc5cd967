#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"
#include "support/json.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::json_of;
using test::run;
using test::run_on;
using testing::HasSubstr;
using testing::Not;

TEST(GpuJob, WithoutAGpuAutoSaysSoOnceAndCudaFails) {
  const std::string heat = "CUDA_VISIBLE_DEVICES= bsp-heat --gpu --size 16";
  const auto automatic = run_on(2, "BSP_DEVICE=auto " + heat);
  EXPECT_EQ(automatic.status, 0) << automatic;
  EXPECT_EQ(test::occurrences(automatic.err, "BSP_DEVICE=auto chose emulated"), 1) << automatic;
  EXPECT_EQ(run_on(2, "BSP_DEVICE=emulated " + heat).err, "");
  expect_failure(run_on(2, "BSP_DEVICE=cuda " + heat), 1, "has no GPU to use: ");
  expect_failure(run_on(2, "BSP_DEVICE=gpu " + heat), 1, "it must be auto, cuda or emulated");
  expect_failure(run("CUDA_VISIBLE_DEVICES= bsp probe --gpu"), 1, "there is no GPU to measure: ");
}

TEST(GpuJob, TheApplicationsAgreeWithTheirCpuResults) {
  for (const auto& [command, key] : {std::pair("bsp-heat --size 50", "max_error"),
                                     {"bsp-heat --dims 3 --size 20", "max_error"},
                                     {"bsp-md --size 5 --steps 30", "total_energy"},
                                     {"bsp-cg --poisson 40", "iterations"},
                                     {"bsp-matmul --size 100", "norm"}}) {
    const double cpu = json_of(run_on(3, fmt::format("{} --json", command))).at(key);
    const double gpu = json_of(run_on(3, fmt::format("{} --json --gpu", command))).at(key);
    EXPECT_NEAR(gpu / cpu, 1, 1e-9) << command;
  }
}

TEST(GpuJob, RanksWithAndWithoutAGpuShareARing) {
  const auto alone = run_on(1, "example-mixed_gpu");
  EXPECT_THAT(alone.out, HasSubstr("sum of squares 3.333"));
  EXPECT_EQ(run_on(3, "example-mixed_gpu").out, alone.out);
}

TEST(GpuJob, ARehearsalPredictsACardFromExactCounts) {
  const test::Scratch scratch;
  const std::string ledger = scratch.path("heat.jsonl");
  json_of(
      run(fmt::format("BSP_DEVICE=emulated BSP_RANKS=2 BSP_LEDGER={} bsp-heat --gpu --size 200 "
                      "--steps 10 --json",
                      ledger)));
  const std::string arguments = ledger + " --machine infiniband-200g --gpu ";
  const json h100 = json_of(run("bsp predict --json " + arguments + "h100"));
  // A rank has 100 rows of 200 in a frame, and in each step one row goes each way. The plan lists
  // the points of both rows, and has three numbers for each message.
  EXPECT_EQ(h100.at("h2d_bytes"), 8 * ((102 * 202) + (10 * 200) + (2 * (200 + 3))));
  EXPECT_EQ(h100.at("d2h_bytes"), 8 * ((102 * 202) + (10 * 200)));
  // Packing, the interior, unpacking and the boundary.
  EXPECT_EQ(h100.at("launches"), 10 * 4);
  EXPECT_EQ(h100.at("kernel_flops"), 10 * 6 * 100 * 200);
  EXPECT_FALSE(h100.contains("measured_gpu_seconds"));
  const json v100 = json_of(run("bsp predict --json " + arguments + "v100"));
  EXPECT_GT(v100.at("kernel_seconds"), h100.at("kernel_seconds"));
  EXPECT_GT(v100.at("gpu_seconds"), h100.at("gpu_seconds"));
  EXPECT_THAT(run("bsp show " + arguments + "v100").out, Not(HasSubstr("quoted figures")));
  EXPECT_THAT(run("bsp show " + arguments + "h100").out, Not(HasSubstr("quoted figures")));
  expect_failure(run("bsp predict " + arguments + "h900"), 1, "h100");
}

TEST(GpuJob, AModelOfSmallRehearsalsPredictsALargerOne) {
  const test::Scratch scratch;
  const auto rehearse = [&](const std::string& sizes, const std::string& folder) {
    const auto result = run(fmt::format(
        "BSP_DEVICE=emulated bsp rehearse {} -o {} -- bsp-heat --gpu --size {{n}} --steps 10",
        sizes, scratch.path(folder)));
    EXPECT_EQ(result.status, 0) << result;
    return scratch.path(folder);
  };
  const std::string small = rehearse("--ranks 9,16,25,36 --set n=120,240,360", "small");
  const std::string large = rehearse("--ranks 64 --set n=1920", "large") + "/p64-n1920.jsonl";
  const std::string target = " --machine infiniband-200g --gpu a100 --gpus-per-node 8";
  const json fitted = json_of(run("bsp predict --json --ranks 64 --set n=1920 " + small + target));
  const json direct = json_of(run("bsp predict --json " + large + target));
  for (const char* key :
       {"launches", "kernel_flops", "kernel_seconds", "h2d_bytes", "memory_bytes_per_gpu"})
    EXPECT_NEAR(fitted.at(key).get<double>() / direct.at(key).get<double>(), 1, 0.05) << key;

  // Each rank sets its block of 240 x 240 doubles on the host.
  EXPECT_GT(direct.at("memory_bytes"), 8 * 240 * 240);

  const std::string question = " --set n=2e5 --nodes 1..16 " + small + target;
  const json answer = json_of(run("bsp predict --json" + question));
  EXPECT_EQ(answer.at("ranks_per_node"), 8);
  // Two arrays of doubles make 596 GiB, and a card has 40.
  EXPECT_NEAR(answer.at("gpus_needed"), 16, 1);
  EXPECT_GE(answer.at("interval_gpus_needed").at(0), 12);
  EXPECT_EQ(answer.at("rows").at(0).at("fits_in_memory"), false);
  EXPECT_THAT(run("bsp report -o " + scratch.path("page.html") + question).out,
              HasSubstr("The problem needs"));
  const json on_its_own_cards =
      json_of(run("bsp predict --json --machine azure-v100 --set n=2e5 --nodes 1..16 " + small));
  EXPECT_EQ(on_its_own_cards.at("gpus_per_node"), 8);
  EXPECT_NEAR(on_its_own_cards.at("gpus_needed"), 40, 3);
  expect_failure(run("bsp predict --cost n --ranks 4 --gpus-per-node 2"), 2, "has no GPU work");
}

TEST(GpuJob, ARehearsalByProcessesKeepsTheGpuWork) {
  const test::Scratch scratch;
  const auto predicted = [&](const std::string& way) {
    const auto result =
        run(fmt::format("BSP_DEVICE=emulated bsp rehearse --{} --ranks 4 -o {} -- bsp-heat --gpu "
                        "--size 64 --steps 10",
                        way, scratch.path(way)));
    EXPECT_EQ(result.status, 0) << result;
    return json_of(
        run("bsp predict --json -m infiniband-200g --gpu a100 " + scratch.path(way) + "/p4.jsonl"));
  };
  const json in_process = predicted("in-process");
  const json by_processes = predicted("processes");
  for (const char* key :
       {"launches", "kernel_flops", "h2d_bytes", "d2h_bytes", "memory_bytes_per_gpu"})
    EXPECT_EQ(by_processes.at(key), in_process.at(key)) << key;
}

TEST(GpuJob, AnEmulatedRunHasNoMeasuredTime) {
  const test::Scratch scratch;
  const std::string ledger = scratch.path("heat.jsonl");
  json_of(run_on(
      2, fmt::format("BSP_DEVICE=emulated BSP_LEDGER={} bsp-heat --gpu --size 64 --json", ledger)));
  EXPECT_THAT(run("bsp predict --json --machine infiniband-200g --gpu a100 " + ledger).out,
              Not(HasSubstr("\"measured_")));
}

TEST(GpuJob, TheToolPricesAKernelInBytesOrWords) {
  const std::string kernel = "bsp gpu --gpu a100 --sms 16 --blocks 20 --flops 1e6 --json ";
  const json in_words = json_of(run(kernel + "--words 1e6 --h2d-words 1000"));
  EXPECT_EQ(in_words, json_of(run(kernel + "--bytes 8e6 --h2d-bytes 8000")));
  EXPECT_EQ(in_words.at("last_wave_idle"), 0.75);
  EXPECT_DOUBLE_EQ(in_words.at("h2d_seconds"), 10e-6 + (8000 / 25e9));
  EXPECT_THAT(run("bsp gpu --gpu v100 --items 40x31 --block 10x10").out,
              HasSubstr("does the work of 40 x 40"));
  expect_failure(run(kernel + "--words 1 --bytes 8"), 2, "not both");
}

}  // namespace
