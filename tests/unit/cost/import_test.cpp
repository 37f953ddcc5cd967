#include <filesystem>
#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bsp/core/error.hpp>
#include <bsp/cost/import.hpp>

#include "support/files.hpp"

namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* osu_latency = R"(# OSU MPI Latency Test v5.8
# Size          Latency (us)
0                       1.90
8                       2.00
1024                    3.00
1048576               102.00
)";

constexpr const char* osu_bw = R"(# OSU MPI Bandwidth Test v5.8
# Size      Bandwidth (MB/s)
1                       0.00
1024                 2048.00
1048576             10485.76
)";

constexpr const char* osu_allreduce = R"(
# OSU MPI Allreduce Latency Test v5.8
# Size       Avg Latency(us)
4                      29.00
8                      90.00
16                     30.00
4096                 9000.00
)";

constexpr const char* new_lscpu = R"(Architecture:             x86_64
CPU(s):                   16
  On-line CPU(s) list:    0-15
  Model name:             Some Processor @ 2.50GHz
    Thread(s) per core:   2
    Core(s) per socket:   4
    Socket(s):            2
Caches (sum of all):
  L1d:                    256 KiB (8 instances)
  L2:                     8 MiB (8 instances)
  L3:                     32 MiB (2 instances)
  NUMA node0 CPU(s):      0-3
)";

constexpr const char* old_lscpu = R"(Architecture:          x86_64
CPU(s):                16
Thread(s) per core:    2
Core(s) per socket:    4
Socket(s):             2
CPU MHz:               1200.000
BogoMIPS:              5000,00
L1d cache:             32K
L2 cache:              1024K
L3 cache:              16384K
)";

std::string stream_start(int threads = 0, double elements = 1e8) {
  return fmt::format(
      "This system uses 8 bytes per array element.\n"
      "Array size = {:.0f} (elements), Offset = 0 (elements)\n{}",
      elements, threads > 0 ? fmt::format("Number of Threads counted = {}\n", threads) : "");
}

std::string stream_end(double megabytes_per_second) {
  return fmt::format(
      "Function    Best Rate MB/s  Avg time     Min time     Max time\n"
      "Copy:   99999.0  0.1  0.1  0.1\nTriad:  {:.1f}  0.1  0.1  0.1\n",
      megabytes_per_second);
}

class Import : public testing::Test {
 protected:
  using Files = std::map<std::string, std::string>;

  [[nodiscard]] bsp::Machine from(const Files& files,
                                  const bsp::ImportOptions& options = {}) const {
    std::vector<std::string> paths;
    for (const auto& [name, text] : files) paths.push_back(scratch.write(name, text));
    return bsp::import_machine(paths, options);
  }
  [[nodiscard]] bsp::Link network(const Files& files,
                                  const bsp::ImportOptions& options = {}) const {
    return from(files, options).between.value_or(bsp::Link{});
  }
  [[nodiscard]] bsp::Node node(const Files& files) const {
    return from(files).node.value_or(bsp::Node{});
  }
  [[nodiscard]] double memory_bandwidth(const std::string& stream) const {
    return node({{"a", new_lscpu}, {"b", stream}}).bandwidth.rate_at(1e9);
  }
  void expect_refusal(const std::string& text, const std::string& cause) const {
    EXPECT_THAT([&] { return from({{"f", text}}, {.nodes = 2}); },
                testing::ThrowsMessage<bsp::FileError>(HasSubstr(cause)));
  }

  test::Scratch scratch;
};

TEST_F(Import, PairBenchmarksGiveTheNetwork) {
  const bsp::Link link = network({{"a", osu_latency}, {"b", osu_bw}});
  EXPECT_THAT(link.l.points, ElementsAre(FieldsAre(2, 2e-6)));
  EXPECT_DOUBLE_EQ(link.message.cost_at(1024), 1e-6);
  EXPECT_DOUBLE_EQ(link.message.cost_at(1048576), 100e-6);
  EXPECT_DOUBLE_EQ(link.further.cost_at(1024), 0.5e-6);
  EXPECT_DOUBLE_EQ(link.node_bandwidth, 10.49e9);
}

TEST_F(Import, EveryVersionAndLauncherGivesTheSameMachine) {
  const std::string expected = from({{"f", osu_latency}}).to_json();
  for (const char* text :
       {"# OSU MPI Latency Test (Version 2.2)\n# Size\t\tLatency (us)\n"
        "0\t\t1.90\n8\t\t2.00\n1024\t\t3.00\n1048576\t\t102.00",
        "\xEF\xBB\xBF# OSU MPI-CUDA Latency Test v5.8\r\n"
        "# Send Buffer on HOST (H) and Receive Buffer on HOST (H)\r\n"
        "8 2.00\r\n1024 3.00\r\n\r\n1048576 102.00\r\n",
        "Warning: Permanently added 'n2' to the list of known hosts.\n"
        "# OSU MPI Latency Test v7.4\n# Datatype: MPI_CHAR.\n"
        "# Size  Avg Latency(us)  Validation  P50 Tail Lat(us)\n"
        "8 2.00 Pass 7.00\n3 more processes have sent help message\n1024 3.00 Pass 7.00\n"
        "1048576 102.00 Pass 7.00\n# Datatype: MPI_INT.\n8 2.00 Pass 7.00\nreal 0m1.2s\n",
        " 0: \x1b[1;32m# OSU MPI Latency Test v5.8\n 0: 8 2.00\x1b[0m\n[0] 1024 3.00\n"
        "[1,0]<stdout>:1048576 102.00\n"})
    EXPECT_EQ(from({{"f", text}}).to_json(), expected) << text;
}

TEST_F(Import, RepetitionsCountByTheirMedian) {
  const auto run = [](const char* time) {
    return fmt::format("# OSU MPI Latency Test\n8 {}\n", time);
  };
  EXPECT_THAT(network({{"a", run("2.00") + run("50.00")}, {"b", run("3.00")}}).l.points,
              ElementsAre(FieldsAre(2, 3e-6)));
}

TEST_F(Import, TrafficBothWaysAndFromManyRanksIsTakenWhereItWasMeasured) {
  const Files files{{"a", osu_latency},
                    {"b", osu_bw},
                    {"c", "# OSU MPI Bi-Directional Bandwidth Test v5.8\n1048576 10485.76\n"},
                    {"d",
                     "# OSU MPI Multiple Bandwidth / Message Rate Test v5.8\n"
                     "# [ pairs: 16 ] [ window size: 64 ]\n# Size MB/s Messages/s\n"
                     "1 90.00 90000000.00\n65536 50000.00 762939.45\n"}};
  const bsp::Link link = network(files, {.ranks_per_node = 8});
  EXPECT_DOUBLE_EQ(link.one_way, 0.5);
  EXPECT_DOUBLE_EQ(link.message.cost_at(1048576), 200e-6);
  EXPECT_DOUBLE_EQ(link.node_bandwidth, 25e9);
  EXPECT_THAT(from(files).assumed, Not(Contains(HasSubstr("osu_mbw_mr"))));

  EXPECT_DOUBLE_EQ(network({{"a",
                             "# OSU MPI Multiple Bandwidth / Message Rate Test\n"
                             "# [ pairs: 4 ] [ window size: varied ]\n#  1  2\n"
                             "1024 100.00 30000.00\n# Message Rate Profile\n1024 1e9 1e9\n"}})
                       .node_bandwidth,
                   30e9);
  EXPECT_DOUBLE_EQ(network({{"a",
                             "  Test with 400 MPI ranks (4 nodes)\n"
                             "|  RR Two-sided BW (131072 B) |  200.0 |  10.3 |  MiB/s/rank |\n"}})
                       .node_bandwidth,
                   20.97e9);
}

std::string on_buffers(const char* test, const char* from, const char* to, const char* rows) {
  return fmt::format(
      "# OSU MPI-CUDA {} Test v5.8\n# Send Buffer on {} and Receive Buffer on {}\n{}", test, from,
      to, rows);
}

TEST_F(Import, DeviceRunsGiveTheirOwnMessagesAndLeaveTheHostsLinkAlone) {
  const char* device = "DEVICE (D)";
  const std::string latency =
      on_buffers("Latency", device, device, "0 1.90\n8 17.00\n1024 18.00\n");
  const std::string bandwidth = on_buffers("Bandwidth", device, device, "1048576 5242.88\n");
  const Files of_hosts{{"a", osu_latency}, {"b", osu_bw}};
  bsp::Machine machine = from({{"a", latency + osu_latency}, {"b", osu_bw + bandwidth}});
  ASSERT_TRUE(machine.between);
  const bsp::Curve message = machine.between.value_or(bsp::Link{}).device_message;
  // The barrier pays the hosts' latency of 2 us.
  EXPECT_DOUBLE_EQ(message.cost_at(8), 15e-6);
  EXPECT_DOUBLE_EQ(message.cost_at(1048576), 215e-6);
  if (machine.between) machine.between->device_message = {};
  EXPECT_EQ(machine.to_json(), from(of_hosts).to_json());

  EXPECT_THAT(from({{"a", latency}}).assumed,
              testing::IsSupersetOf({HasSubstr("network latency"), HasSubstr("osu_bw D D")}));
}

TEST_F(Import, OtherRunsOnGpuBuffersAreLeftOutWithAWarning) {
  for (const auto& [name, text] :
       Files{{"mixed", on_buffers("Latency", "HOST (H)", "DEVICE (D)", "8 9.00\n")},
             {"unstated", "# OSU MPI-CUDA Latency Test v7.4\n8 9.00\n"},
             {"1node", on_buffers("Latency", "DEVICE (D)", "DEVICE (D)", "8 9.00\n")},
             {"4nodes", "# OSU MPI-CUDA Allreduce Latency Test v5.8\n4 9.00\n"}}) {
    const bsp::Machine machine = from({{"a", osu_latency}, {name, text}});
    EXPECT_EQ(machine.to_json(), from({{"a", osu_latency}}).to_json());
    EXPECT_THAT(machine.warnings, Contains(testing::ContainsRegex(name + ":1: .*GPU buffers")));
  }
}

TEST_F(Import, ACollectiveIsTheMedianOfItsShortSizesAtTheSizeThatItsNameGives) {
  for (const char* name : {"a.16nodes-64ranks.txt", "a_16_nodes_64_ranks", "a_nodes_16_ranks_64",
                           "nodes=16,ppn=4", "v5.8-16node-np64"})
    EXPECT_THAT(network({{name, osu_allreduce}}, {.nodes = 3}).all_reduces,
                ElementsAre(FieldsAre(16, 4, 30e-6)))
        << name;
  std::filesystem::create_directory(scratch.path("8nodes"));
  EXPECT_THAT(network({{"8nodes/a", osu_allreduce}, {"b", new_lscpu}}).all_reduces,
              ElementsAre(FieldsAre(8, 8, 30e-6)));
  EXPECT_THAT(
      network({{"node17.out", osu_allreduce}}, {.nodes = 3, .ranks_per_node = 5}).all_reduces,
      ElementsAre(FieldsAre(3, 5, 30e-6)));
  EXPECT_THAT([&] { return from({{"node17.out", osu_allreduce}}); },
              testing::ThrowsMessage<bsp::UsageError>(HasSubstr("--nodes N")));
  EXPECT_THROW(std::ignore = from({{"v7.1_nodes_2", osu_allreduce}}), bsp::UsageError);
}

TEST_F(Import, BarriersComeFromOsuAndMpiBench) {
  const bsp::Link link = network(
      {{"4nodes-8ranks",
        "# OSU MPI Barrier Latency Test v7.4\n"
        "# Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n  7.00  1.00  9.00  "
        "1000\n"},
       {"8nodes",
        "Barrier\tBytes:\t0\tIters:\t9\tAvg:\t5.0\tMin:\t1\tMax:\t9\tComm: MPI_COMM_WORLD\tRanks: "
        "8\n"
        "Allreduce Bytes: 8 Iters: 9 Avg: 6.0 Min: 1 Max: 9 Comm: MPI_COMM_WORLD Ranks: 8\n"
        "Allreduce Bytes: 8 Iters: 9 Avg: 1.0 Min: 1 Max: 9 Comm: CartDim-1of2 Ranks: 2\n"
        "Allreduce Bytes: 4096 Iters: 9 Avg: 99.0 Min: 1 Max: 9 Comm: MPI_COMM_WORLD Ranks: 8\n"}});
  EXPECT_THAT(link.barriers, ElementsAre(FieldsAre(8, 1, 5e-6), FieldsAre(4, 2, 7e-6)));
  EXPECT_THAT(link.all_reduces, ElementsAre(FieldsAre(8, 1, 6e-6)));
}

TEST_F(Import, FilesOfOneNodeGiveTheLinkInsideIt) {
  const std::string latency = "# OSU MPI Latency Test\n8 0.20\n1048576 50.00\n";
  const bsp::Machine machine =
      from({{"latency.intra-node", latency}, {"1node-8ranks", osu_allreduce}});
  EXPECT_THAT(machine.inside.value_or(bsp::Link{}).l.points,
              ElementsAre(FieldsAre(2, 0.2e-6), FieldsAre(8, 30e-6)));
  EXPECT_FALSE(machine.between);
  EXPECT_THAT(machine.assumed, Not(Contains(HasSubstr("inside a node"))));
  EXPECT_THAT(machine.assumed, Contains(HasSubstr("the network")));
  expect_refusal(latency, "put '1node' in the name");
}

TEST_F(Import, OldAndNewLscpuGiveTheSameNode) {
  const bsp::Machine machine = from({{"f", new_lscpu}});
  EXPECT_EQ(machine.to_json(), from({{"f", old_lscpu}}).to_json());
  EXPECT_DOUBLE_EQ(machine.r, 10e9);
  const bsp::Node found = node({{"f", new_lscpu}});
  EXPECT_EQ(found.ranks, 8);
  EXPECT_NEAR(found.bandwidth.last_x(), 2 * (0x1p15 + 0x1p20 + 0x1p22), 1e4);
}

TEST_F(Import, StreamGivesARanksShareHoweverItWasRun) {
  std::string starts;
  std::string ends;
  std::string in_turn;
  for (const double rate : {3000, 2900, 3100, 3000, 3000, 3000, 9000, 12000}) {
    starts += stream_start();
    ends += stream_end(rate);
    in_turn += stream_start() + stream_end(rate);
  }
  const std::string threaded = stream_start(16) + stream_end(24000);
  EXPECT_DOUBLE_EQ(memory_bandwidth(starts + ends), 3e9);
  EXPECT_DOUBLE_EQ(memory_bandwidth(in_turn), 3e9);
  EXPECT_DOUBLE_EQ(memory_bandwidth(threaded + threaded + threaded), 3e9);
  EXPECT_DOUBLE_EQ(memory_bandwidth(stream_start() + "Data is distributed across 32 MPI ranks\n" +
                                    stream_end(48000)),
                   3e9);

  const Files sweep{{"a", new_lscpu}, {"b", stream_start(1) + stream_end(9000) + threaded}};
  EXPECT_DOUBLE_EQ(node(sweep).bandwidth_alone.rate_at(1e9), 9e9);
  EXPECT_THAT(from(sweep).assumed, Not(Contains(HasSubstr("memory bandwidth of"))));
}

TEST_F(Import, OneCoresStreamIsNotTakenForAFullNodes) {
  const std::string lone = stream_start() + stream_end(15000);
  EXPECT_LT(memory_bandwidth(lone), 5e9);
  EXPECT_THAT(from({{"a", new_lscpu}, {"b", lone}}).assumed, Contains(HasSubstr("a full node")));
}

TEST_F(Import, WarnsOfWhatWouldMislead) {
  const auto warnings = [&](const Files& files) {
    return from(files, {.memory_bytes = 1e9}).warnings;
  };
  EXPECT_THAT(warnings({{"a", new_lscpu}, {"b", stream_start(8) + stream_end(9000)}}), IsEmpty());
  EXPECT_THAT(warnings({{"a", new_lscpu}, {"b", stream_start(8, 1e6) + stream_end(9000)}}),
              ElementsAre(HasSubstr("twice the caches")));
  EXPECT_THAT(warnings({{"a.4nodes", osu_allreduce},
                        {"b.4nodes", "# OSU MPI Allreduce Latency Test\n8 300.00\n"}}),
              ElementsAre(HasSubstr("one environment")));
}

TEST_F(Import, MemoryIsStatedAndNeverAssumed) {
  const bsp::Machine unknown = from({{"f", new_lscpu}});
  EXPECT_EQ(unknown.node.value_or(bsp::Node{}).memory_bytes, 0);
  EXPECT_THAT(unknown.warnings, ElementsAre(HasSubstr("--memory")));
  EXPECT_EQ(node({{"f", "MemTotal:  1048576 kB\nMemFree: 5 kB\n"}}).memory_bytes, 0x1p30);
  EXPECT_THROW(std::ignore = from({{"f", new_lscpu}}, {.memory_bytes = 256}), bsp::UsageError);
}

TEST_F(Import, OneJobsOutputMayHoldEverythingAndTheResultSurvivesSaving) {
  const std::string stream = stream_start(8) + stream_end(24000);
  const bsp::Machine apart = from(
      {{"a", new_lscpu}, {"b", stream}, {"c", osu_latency}, {"d", osu_bw}, {"e", osu_allreduce}},
      {.nodes = 4});
  bsp::Machine together =
      from({{"f", fmt::format("{}{}{}{}# OSU MPI Gather Latency Test\n1 5.00\n{}", osu_latency,
                              new_lscpu, stream, osu_bw, osu_allreduce)}},
           {.nodes = 4});
  together.source = apart.source;
  together.save(scratch.path("m.json"));
  const bsp::Machine loaded = bsp::Machine::load(scratch.path("m.json"));
  EXPECT_EQ(loaded.to_json(), apart.to_json());
  EXPECT_THAT(loaded.warnings, IsEmpty());
  EXPECT_THAT(loaded.assumed, Contains(HasSubstr("flop rate")));
  EXPECT_DOUBLE_EQ(loaded.at(32).l, 30e-6);
  // Three quarters of a rank's words leave its node, and 8 ranks share 10.49 GB/s.
  EXPECT_NEAR(loaded.at(32).g, 6e-9, 0.2e-9);
}

TEST_F(Import, DamagedAndForeignFilesAreRefusedWithTheCause) {
  const std::string title = "# OSU MPI Latency Test v5.8\n4 2.00\n";
  expect_refusal("", "f: is empty");
  expect_refusal("MIT License\n", "is not the output of OSU");
  expect_refusal("# OSU MPI Gather Latency Test\n1 5.00\n", "is none of osu_latency");
  expect_refusal("# Size Latency (us)\n1 5.00\n", "no title");
  expect_refusal("# OSU MPI Latency Test\nSegmentation fault\n", "no results follow");
  expect_refusal(title + "8 2,50\n",
                 "f:3: '2,50' is not a number above 0; write it with a decimal");
  expect_refusal(title + "# Size Bandwidth (MB/s)\n4 9.00\n", "not of the test");
  expect_refusal(title + "8 1e308\n", "far outside");
  expect_refusal(title + "8 nan\n", "f:3: 'nan'");
  expect_refusal(title + "1,024 3.00\n", "f:3: '1,024' is not a message size");
  expect_refusal(title + "8 2", "cut off");
  expect_refusal(title + "8\n", "cut off");
  expect_refusal(title + "4 2.00\n", "do not rise");
  expect_refusal(title + "8 2.00 Fail\n", "validation");
  expect_refusal("# OSU MPI-CUDA Allreduce Latency Test v5.8\n4 9.00\n", "GPU buffers");
  expect_refusal("# OSU MPI Allreduce Latency Test\n4096 9.00\n", "up to 256 bytes");
  expect_refusal(stream_start(), "no Triad result");
  expect_refusal(stream_end(1) + "Failed Validation on array a[]\n", "validation");
  expect_refusal("CPU(s): 8\n", "LC_ALL=C");
}

TEST(ImportOfRealFiles, GivesTheBundledMachines) {
  if (!test::has_real_data()) GTEST_SKIP() << test::no_real_data;
  for (const auto& [name, folder, environment] :
       {std::tuple("google-h3", "google-h3", ".gke."),
        {"aws-hpc6a", "aws-hpc6a", ".eks."},
        {"azure-hbv3", "azure-hbv3", ".cyclecloud-ucxall."},
        {"google-c2d", "google-c2d", ".gke."},
        {"azure-v100", "gpu-azure-v100", "allreduce-host.aks."}}) {
    std::vector<std::string> paths;
    for (const auto& entry :
         std::filesystem::directory_iterator(test::real_data(fmt::format("clusters/{}", folder)))) {
      const std::string file = entry.path().filename();
      // Azure's pairs were not measured with the settings of its collectives.
      if (file == "lscpu.txt" || file.starts_with("stream") ||
          file.find(environment) != std::string::npos ||
          file.find(".cyclecloud.pair") != std::string::npos)
        paths.push_back(entry.path());
    }
    const bsp::Machine bundled = bsp::Machine::find(name);
    const bsp::Node node = bundled.node.value_or(bsp::Node{});
    bsp::Machine imported = bsp::import_machine(paths, {.memory_bytes = node.memory_bytes,
                                                        .gpu = bsp::Gpu::find("v100"),
                                                        .gpus_per_node = node.gpus});
    EXPECT_THAT(imported.warnings, IsEmpty());
    imported.name = bundled.name;
    imported.source = bundled.source;
    EXPECT_EQ(imported.to_json(), bundled.to_json());
  }
}

}  // namespace
