#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/import.hpp>

#include "support/files.hpp"

namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::string babelstream(const std::string& device, const char* triad = "800000.000",
                        const char* implementation = "CUDA", const char* total = "805.3") {
  return fmt::format(
      "BabelStream\nVersion: 5.0\nImplementation: {}\nTotal size: {} MB (=0.8 GB)\n{}"
      "Init: 0.03 s (=23795.2 MBytes/sec)\nFunction    MBytes/sec  Min (sec)   Max   Average\n"
      "Copy  700000.000  0.1  0.1  0.1\nTriad  {}  0.1  0.1  0.1\nDot  900000.000  0.1  0.1  0.1\n",
      implementation, total,
      device.empty() ? "" : fmt::format("Using {} device {}\n", implementation, device), triad);
}

std::string copy_table(const char* direction, const char* rows, const char* memory = "PINNED",
                       const char* unit = "GB/s", int devices = 1) {
  return fmt::format(
      " {} Bandwidth, {} Device(s)\n {} Memory Transfers\n"
      "   Transfer Size (Bytes)\tBandwidth({})\n{}\n",
      direction, devices, memory, unit, rows);
}

std::string bandwidth_test(const std::string& tables, const char* device = "Tesla V100-PCIE-32GB") {
  return fmt::format("[CUDA Bandwidth Test] - Starting...\n Device 0: {}\n{}Result = PASS\n",
                     device, tables);
}

constexpr const char* cuda_stream = R"( STREAM Benchmark implementation in CUDA
 Array size (double precision) = 536.87 MB
Function      Rate (GiB/s)  Avg time(s)  Min time(s)  Max time(s)
Triad:        750.0000      0.00195809   0.00195694   0.00196004
)";
constexpr const char* v100_name = "Tesla V100-SXM2-32GB";
constexpr const char* to_device = "Host to Device";

class GpuImport : public testing::Test {
 protected:
  [[nodiscard]] bsp::Imported from(const std::vector<std::string>& texts,
                                   const bsp::ImportOptions& options = {}) const {
    std::vector<std::string> paths;
    paths.reserve(texts.size());
    for (const std::string& text : texts)
      paths.push_back(scratch.write(fmt::format("f{}", paths.size()), text));
    return bsp::import_benchmarks(paths, options);
  }
  [[nodiscard]] bsp::Gpu card(const std::vector<std::string>& texts,
                              const bsp::ImportOptions& options = {}) const {
    return from(texts, options).gpu.value_or(bsp::Gpu{});
  }
  void expect_refusal(const std::vector<std::string>& texts, const std::string& cause) const {
    EXPECT_THAT([&] { return from(texts); }, ThrowsMessage<bsp::Error>(HasSubstr(cause)));
  }

  test::Scratch scratch;
};

TEST_F(GpuImport, TriadGivesTheBandwidthAndTheNamedCardTheRest) {
  const bsp::Imported imported = from({babelstream(v100_name)});
  EXPECT_FALSE(imported.machine);
  const bsp::Gpu gpu = imported.gpu.value_or(bsp::Gpu{});
  EXPECT_EQ(gpu.bandwidth, 800e9);
  EXPECT_EQ(gpu.memory_bytes, 0x1p35);
  EXPECT_EQ(gpu.fp64, bsp::Gpu::find("v100").fp64);
  EXPECT_THAT(gpu.warnings, IsEmpty());
  EXPECT_THAT(gpu.assumed, ElementsAre(HasSubstr("flop rates"), HasSubstr("add bandwidthTest"),
                                       HasSubstr("--mode=shmoo")));
  EXPECT_EQ(bsp::Gpu::find(scratch.write("card.json", gpu.to_json())).assumed, gpu.assumed);
  EXPECT_EQ(card({babelstream(v100_name)}, {.memory_bytes = 1e9}).memory_bytes, 1e9);
}

TEST_F(GpuImport, EveryFormOfBabelStreamGivesTheSameBandwidth) {
  const std::string device = "Using CUDA device Tesla V100\n";
  for (const std::string& text : std::vector<std::string>{
           device + "Function MiBytes/sec Min (sec) Max Average\nTriad 762939.453 0.1 0.1 0.1\n",
           "CUDA Device 0: \"Tesla V100\" 80 SMs(7,0)\nFunction GB/s Min (sec)\nTriad 800.0 0.1\n",
           device + "phase,n_elements,sizeof,max_mbytes_per_sec,runtime\nInit,33554432,4,9,1\n" +
               "function,num_times,n_elements,sizeof,max_mbytes_per_sec,min_runtime\n"
               "Triad,100,33554432,4,8e+05,0.1\n",
           device + "function;num_times;n_elements;sizeof;max_TiB_per_sec;min_runtime\n;;;;;\n" +
               "\"Triad\";100;33554432;8;0.727596;0.1\n",
           "BabelStream\nVersion: 3.4\n" + device +
               "Runtime (seconds): 0.1\nBandwidth (GB/s):  800.000\n",
           std::string(
               "\xEF\xBB\xBFmodule load BabelStream\r\nUSING HIP DEVICE TESLA V100\r\n\r\n") +
               "FUNCTION MBYTES/SEC MIN (SEC)\r\nTRIAD 800000.000 0.1\r\n",
           babelstream(v100_name, "800000.0", "OpenCL"),
           babelstream(v100_name, "790000.0") + babelstream(v100_name) +
               babelstream(v100_name, "850000.0") +
               babelstream(v100_name, "2000000.0", "CUDA", "3.1")}) {
    const bsp::Gpu gpu = card({text});
    EXPECT_EQ(gpu.bandwidth, 800e9) << text;
    EXPECT_THAT(gpu.warnings, IsEmpty()) << text;
  }
}

TEST_F(GpuImport, BabelStreamOnAProcessorIsNotAGpus) {
  for (const std::string& text : {babelstream("", "90000.0", "OpenMP"),
                                  babelstream("Intel(R) Xeon(R) Gold 6338", "90000.0", "SYCL")}) {
    expect_refusal({text}, "names no GPU");
    const bsp::Imported imported = from({babelstream(v100_name) + text});
    EXPECT_EQ(imported.gpu.value_or(bsp::Gpu{}).bandwidth, 800e9);
    EXPECT_THAT(imported.warnings, ElementsAre(HasSubstr("names no GPU")));
  }
}

TEST_F(GpuImport, StreamForCudaIsNotAProcessors) {
  EXPECT_FALSE(from({cuda_stream}).machine);
  EXPECT_TRUE(from({std::string("$ ls\nBabelStream\n") + cuda_stream}).gpu);
  EXPECT_EQ(card({cuda_stream}).bandwidth, 805.3e9);
  const std::string on_cores =
      "This system uses 8 bytes per array element.\nNumber of Threads counted = 8\n"
      "Function Best Rate MB/s\nTriad: 24000.0 0.1\n";
  const bsp::Imported both = from({cuda_stream + on_cores + cuda_stream});
  EXPECT_EQ(both.gpu.value_or(bsp::Gpu{}).bandwidth, 805.3e9);
  EXPECT_EQ(both.machine.value_or(bsp::Machine{}).to_json(),
            from({on_cores}).machine.value_or(bsp::Machine{}).to_json());
}

TEST_F(GpuImport, BandwidthTestGivesTheLinkAndItsLatency) {
  // 1,000 bytes take 2 us and 0.1 us more for their length.
  const bsp::Gpu gpu = card({bandwidth_test(
      copy_table(to_device, "1 0.0\n1000 0.47619\n1000000 7.0\n16000000 10.0\n32000000 10.0\n") +
      "bandwidthTest-D2H-Pinned, Bandwidth = 11.0 GB/s, Time = 0.003 s, Size = 32000000 bytes, "
      "NumDevsUsed = 1\n" +
      copy_table("Device to Device", "32000000 730.5\n"))});
  EXPECT_EQ(gpu.h2d_bandwidth, 10e9);
  EXPECT_EQ(gpu.d2h_bandwidth, 11e9);
  EXPECT_DOUBLE_EQ(gpu.alpha_seconds, 2e-6);
  EXPECT_EQ(gpu.bandwidth, 730.5e9);
  EXPECT_THAT(gpu.warnings, ElementsAre(HasSubstr("a cache may hold")));
}

TEST_F(GpuImport, BandwidthTestsUnitsAndKindsOfMemoryAreToldApart) {
  const auto link = [&](const std::string& tables) { return card({bandwidth_test(tables)}); };
  const bsp::Gpu old = link(copy_table(to_device, "33554432 10000.0\n", "PINNED", "MB/s"));
  EXPECT_EQ(old.h2d_bandwidth, 10.49e9);
  EXPECT_EQ(old.d2h_bandwidth, 10.49e9);
  EXPECT_THAT(old.assumed, Contains(HasSubstr("--dtoh")));
  EXPECT_EQ(link(copy_table(to_device, "32000000 40.0\n", "PINNED", "GB/s", 4)).h2d_bandwidth,
            10e9);

  const std::string pageable = copy_table(to_device, "32000000 4.0\n", "PAGEABLE");
  EXPECT_EQ(link(pageable).h2d_bandwidth, 4e9);
  EXPECT_THAT(link(pageable).warnings, ElementsAre(HasSubstr("--memory=pinned")));
  EXPECT_EQ(link(pageable + copy_table(to_device, "32000000 9.0\n")).h2d_bandwidth, 9e9);
}

TEST_F(GpuImport, VariantsOfOneModelMixButDifferentCardsDoNot) {
  const std::string link = copy_table(to_device, "32000000 9.0\n");
  EXPECT_THAT(card({babelstream(v100_name), bandwidth_test(link)}).warnings,
              ElementsAre(HasSubstr("taken as one")));
  expect_refusal({babelstream(v100_name), bandwidth_test(link, "Tesla T4")}, "one card at a time");
  expect_refusal(
      {babelstream("A100-SXM4-40GB", "1370000.0"), babelstream("A100-SXM4-80GB", "1790000.0")},
      "one card at a time");
  EXPECT_THAT(card({babelstream("A100-SXM4-40GB MIG 3g.20gb")}).warnings,
              ElementsAre(HasSubstr("a part of a card")));
}

TEST_F(GpuImport, ACardThatIsNotBundledBorrowsFromTheGivenOrTheNearestOne) {
  const std::string text = babelstream("NVIDIA RTX A1000");
  EXPECT_THAT(card({text}).warnings, ElementsAre(HasSubstr("those of the v100")));
  const bsp::Gpu gpu = card({text}, {.gpu = bsp::Gpu::find("t4")});
  EXPECT_EQ(gpu.sms, 40);
  EXPECT_THAT(gpu.warnings, IsEmpty());
  expect_refusal({bandwidth_test(copy_table(to_device, "32000000 9.0\n"), "RTX")}, "give --gpu");
}

TEST_F(GpuImport, DamagedOutputIsRefusedWithTheCause) {
  const std::string whole = babelstream(v100_name);
  expect_refusal({whole.substr(0, whole.find("Triad"))}, "no Triad result");
  expect_refusal({whole.substr(0, whole.find("Triad") + 10)}, "cut off");
  expect_refusal({whole + "Validation failed on a[]. Average error 1\n"}, "validation");
  expect_refusal({babelstream(v100_name, "800000,000")}, "decimal point");
  expect_refusal({babelstream(v100_name, "800000000")}, "above 100 TB/s");
  expect_refusal({" STREAM Benchmark implementation in CUDA\nTriad: 766.5 0.1\n"}, "its unit");
  expect_refusal({"function;num_times;n_elements;sizeof;max_mbytes_per_sec\nTriad;9;9;8;800 000\n"},
                 "without spaces");
  expect_refusal({bandwidth_test("")}, "no result of bandwidthTest");
  expect_refusal({copy_table(to_device, "32000000 9.0\n") + "Result = FAIL\n"}, "failed");
  expect_refusal({copy_table(to_device, "32000000 9.0\n", "PINNED", "Gbit/s")}, "not a unit");
  expect_refusal({"bandwidthTest-H2D-Pinned, Bandwidth = 1"}, "cut off");
}

TEST(GpuImportOfRealFiles, GivesTheFiguresOfTheBundledCards) {
  if (!test::has_real_data()) GTEST_SKIP() << test::no_real_data;
  const auto imported = [](std::vector<std::string> files) {
    for (std::string& file : files)
      file = test::real_data(fmt::format("clusters/gpu-{}.txt", file));
    return bsp::import_benchmarks(files).gpu.value_or(bsp::Gpu{});
  };
  for (const auto& [name, gpu] :
       {std::pair("p100", imported({"cards/babelstream.p100-pcie.268MB"})),
        {"a100", imported({"cards/babelstream.a100-sxm4-40.268MB"})},
        {"v100", imported({"cards/babelstream.v100-sxm2.268MB", "cards/babelstream.v100-sxm2.4GB",
                           "azure-v100/cuda-stream.aks", "cards/bandwidthTest.h2d",
                           "cards/bandwidthTest.d2h"})}}) {
    const bsp::Gpu bundled = bsp::Gpu::find(name);
    for (const auto figure :
         {&bsp::Gpu::bandwidth, &bsp::Gpu::memory_bytes, &bsp::Gpu::h2d_bandwidth,
          &bsp::Gpu::d2h_bandwidth, &bsp::Gpu::alpha_seconds})
      EXPECT_DOUBLE_EQ(gpu.*figure, bundled.*figure) << name;
  }
}

}  // namespace
