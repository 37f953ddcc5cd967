#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/in_folder.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run;
using testing::HasSubstr;

using Allocation = test::InFolder;

TEST_F(Allocation, OfAFolderRecommendsNoNodesThatCannotHoldTheProblem) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 4,16,36,64 --set n=128,256,512,1024 -o d -- "
                      "bsp-heat --steps 4 --size {n}")
                .status,
            0);
  const json answer = result_of("bsp predict d -m google-h3 --set n=1e6 --nodes 1..32");
  // Two grids of doubles.
  EXPECT_NEAR(answer["rows"][1]["memory_bytes_per_node"].get<double>() * 2 / 16e12, 1, 0.1);
  EXPECT_EQ(answer["rows"][1]["fits_in_memory"], false);
  EXPECT_TRUE(answer["recommended_ranks"].is_null());
  EXPECT_EQ(result_of("bsp predict d -m google-h3 --set n=1e6 --nodes 128")["fits_in_memory"],
            true);
  const test::Outcome header =
      in_folder("bsp predict d -m google-h3 --set n=1e6 --nodes 1..32 --sbatch");
  expect_failure(header, 1, "no count is recommended, so there is no header");
  EXPECT_EQ(header.out, "");
}

TEST_F(Allocation, PricesLongCollectivesAsTheirOwnLedgerDoes) {
  const auto rehearse = [&](const char* folder, const char* runs, const char* lengths) {
    const std::string command =
        fmt::format("bsp rehearse {} -o {} -- panel-job {{n}} {}", runs, folder, lengths);
    EXPECT_EQ(in_folder(fmt::format("rm -rf {}; {}", folder, command)).status, 0);
  };
  const std::string machine = " -m infiniband-200g --ranks-per-node 16";
  for (const char* lengths : {"equal", ""}) {
    rehearse("large", "--ranks 64 --set n=15360", lengths);
    const json actual = result_of("bsp predict large/p64-n15360.jsonl" + machine)["labels"];
    // No value of the first runs takes two supersteps. The second runs have both kinds.
    for (const char* runs : {"--ranks 4,8,12,16 --set n=120,240,480,960",
                             "--ranks 4,8,12,16 --set n=480,960,1920,3840"}) {
      rehearse("d", runs, lengths);
      const json fitted = result_of("bsp predict d --ranks 64 --set n=15360" + machine)["labels"];
      for (const std::string label : {"broadcast", "all_reduce", "scan"}) {
        const auto figure = [&](const json& rows, const char* key) {
          const auto row =
              std::ranges::find(rows, json(label), [](const json& one) { return one["label"]; });
          return row == rows.end() ? NAN : (*row)[key].get<double>();
        };
        for (const char* key : {"supersteps", "H", "communication_seconds"})
          EXPECT_NEAR(figure(fitted, key) / figure(actual, key), 1, 0.1)
              << key << " of " << lengths << " " << label << " from " << runs;
      }
    }
  }
}

TEST_F(Allocation, GivesTheHeaderOfTheRecommendedCount) {
  std::ignore =
      scratch.write("model.json", R"({"format": "bsp-model", "version": 2, "memory": "1e9",
      "phases": [{"label": "step", "S": "1e6", "W": "1e16/p", "H": "1e9"}]})");
  const std::string question = "bsp predict model.json -m google-h3 --nodes 1..4096";
  const json answer = result_of(question);
  const int ranks = answer["recommended_ranks"];
  const auto row =
      std::ranges::find(answer["rows"], ranks, [](const json& one) { return one["p"].get<int>(); });
  const int minutes =
      static_cast<int>(std::ceil(((*row)["interval_seconds"][1].get<double>() + 30) / 60));
  EXPECT_THAT(in_folder(question + " --sbatch").out,
              testing::AllOf(
                  HasSubstr(fmt::format("--nodes={}\n#SBATCH --ntasks={}\n",
                                        (*row)["nodes"].get<int>(), ranks)),
                  HasSubstr(fmt::format("--time={:02}:{:02}:00\n", minutes / 60, minutes % 60))));
  EXPECT_THAT(in_folder(question + " --node-mtbf 5y").out,
              HasSubstr("Checkpoint interval: unknown, since the time of a save is not known"));
  expect_failure(in_folder(question + " --sbatch --json"), 2, "neither --json nor --explain");
}

TEST_F(Allocation, ThatIsUnknownIsSettledByTheCommandThatItGives) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 2,3 --set n=50,70 -o 'my runs' -- "
                      "bsp-graph pagerank --iterations 2 --size {n}")
                .status,
            0);
  const std::string question = "bsp predict 'my runs' -m google-h3 --set n=3000 --ranks 176";
  const json before = result_of(question);
  EXPECT_TRUE(before["predicted_seconds"].is_null());
  ASSERT_EQ(in_folder(before["next_rehearsal"].get<std::string>()).status, 0) << before;
  const json after = result_of(question);
  const json actual = result_of("bsp predict 'my runs'/p176*.jsonl -m google-h3");
  EXPECT_EQ(after["H"], actual["H"]);
  EXPECT_EQ(after["memory_bytes"], actual["memory_bytes"]);
  EXPECT_NEAR(after["predicted_seconds"].get<double>() / actual["predicted_seconds"].get<double>(),
              1, 0.1);
}

TEST_F(Allocation, FormulasFromFewRanksGiveTheCountsOfMany) {
  // A smaller grid would take less memory than some versions of the parser of the options.
  ASSERT_EQ(in_folder("bsp rehearse --ranks 4,16,25,64,100 --set n=160,320,480,640 -o few -- "
                      "bsp-heat --steps 3 --size {n} && "
                      "bsp rehearse --ranks 1024 -o many -- bsp-heat --steps 3 --size 2560")
                .status,
            0);
  EXPECT_THAT(in_folder("bsp fit few -o model.json").out, HasSubstr("18*n^2/p"));
  const json fitted =
      result_of("bsp predict model.json -m infiniband-200g --ranks 1024 --set n=2560");
  const json actual = result_of("bsp predict many/p1024.jsonl -m infiniband-200g");
  // A model sums each superstep's largest amounts, as a ledger's rows do.
  for (const char* key : {"W", "H", "supersteps"}) {
    double sum = 0;
    for (const json& row : actual["labels"]) sum += row[key].get<double>();
    EXPECT_NEAR(fitted[key], sum, 1e-3 * sum) << key;
  }
  EXPECT_EQ(fitted["model"], "refined");
  EXPECT_FALSE(actual.contains("measured_seconds"));

  const json range =
      result_of("bsp predict model.json -m infiniband-200g --nodes 1..8 --set n=1e4");
  EXPECT_EQ(range["rows"][3]["p"], 512);
  EXPECT_GT(range["rows"][3]["memory_bytes_per_node"], 0);
  expect_failure(in_folder("bsp predict model.json -m cray-t3e --ranks 4"), 2,
                 "needs a value for n");
  expect_failure(in_folder("bsp predict model.json -m cray-t3e --ranks 4 --set n=9 --set steps=4"),
                 2, "steps was 3 in all");
  expect_failure(in_folder("bsp predict model.json -m cray-t3e --set n=9"), 2,
                 "--ranks or --nodes");
  expect_failure(in_folder("bsp fit few/p4-n160.jsonl many"), 1, "at least 3 ledgers");
}

TEST_F(Allocation, AModelKeepsNeighbourStepsAndOverlap) {
  ASSERT_EQ(in_folder("bsp rehearse --ranks 4,9,16,25 --set n=240,480,720 -o d -- "
                      "bsp-heat --steps 50 --size {n} && bsp fit d -o model.json")
                .status,
            0);
  const std::string model = "bsp predict model.json --set n=720 ";
  const std::string classic = " --r 1e9 --g 1e-8 --l 1e-6";
  const json fitted = result_of(model + "--ranks 25" + classic);
  const json actual = result_of("bsp predict d/p25-n720.jsonl" + classic);
  // Each step's four edges of 144 words are hidden behind its interior.
  EXPECT_NEAR(fitted["hidden_seconds"], 50 * 4 * 144 * 1e-8, 1e-9);
  EXPECT_NEAR(fitted["predicted_seconds"].get<double>() / actual["predicted_seconds"].get<double>(),
              1, 0.01);

  const auto latency_of_halos = [&](const std::string& nodes) {
    const json answer = result_of(model + "-m infiniband-200g --ranks-per-node 1 --ranks " + nodes);
    for (const json& row : answer["labels"]) {
      if (row["label"] == "halo")
        return row["latency_seconds"].get<double>() + row.value("hidden_seconds", 0.0);
    }
    return 0.0;
  };
  EXPECT_GT(latency_of_halos("64"), 0);
  EXPECT_LT(latency_of_halos("4096"), 1.1 * latency_of_halos("64"));
}

TEST_F(Allocation, FormulasFollowABroadcastIntoItsOtherMethod) {
  ASSERT_EQ(
      in_folder(
          "bsp rehearse --ranks 9,16,25,36 --set n=240,300,360,420 -o few -- bsp-matmul --size {n} "
          "&& "
          "bsp fit few -o model.json && bsp rehearse --ranks 400 -o many -- bsp-matmul --size 420")
          .status,
      0);
  const double actual = result_of("bsp predict many/p400.jsonl -m cray-t3d")["H"];
  EXPECT_NEAR(result_of("bsp predict model.json -m cray-t3d --ranks 400 --set n=420")["H"], actual,
              0.01 * actual);
}

TEST_F(Allocation, ATextbookFormulaGivesATableAndACount) {
  const std::string command =
      "bsp predict --cost '2*n/p/r + (p-1)*g + l' --set n=1e8 --r 1e9 --g 1us --l 0 --ranks ";
  const json range = result_of(command + "1..4096");
  ASSERT_EQ(range["rows"].size(), 13);
  EXPECT_DOUBLE_EQ(range["rows"][2]["predicted_seconds"], 0.05 + 3e-6);
  // At 128 ranks the efficiency is 92%, and at 256 it is 75%.
  EXPECT_EQ(range["recommended_ranks"], 128);
  EXPECT_EQ(range["fastest_ranks"], 512);
  EXPECT_THAT(in_folder(command + "1..4096").out, HasSubstr("Recommended: 128 ranks"));
  EXPECT_NEAR(result_of(command + "4")["communication_seconds"], 3e-6, 1e-15);
  expect_failure(run("bsp predict --cost 'g + l' --ranks 2"), 0, "from the illustrative");
  expect_failure(run("bsp predict --cost '2*(n' -m cray-t3e --ranks 2"), 2, "is wrong");
  expect_failure(run("bsp predict --cost 'n/(p-2)' -m cray-t3e --ranks 2 --set n=1"), 2,
                 "gives inf");
}

TEST(Validation, PredictsRunsAndCompares) {
  const auto outcome = run(test::source_file("scripts/validate") + " --only heat extrapolation");
  EXPECT_THAT(outcome.out, testing::ContainsRegex(R"(heat .* \| 0% \| 0% \| 0% \|)")) << outcome;
}

}  // namespace
