#include <cmath>
#include <numeric>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <bsp/bsp.hpp>
#include <bsp/report/report.hpp>

#include "made_up_programs.hpp"

namespace {

using nlohmann::json;
using test::Extrapolation;
using test::memory_of;
using test::Program;
using testing::HasSubstr;

json totals_of(const std::string& label, int rank, const std::map<int, double>& bytes_to) {
  json totals{{"record", "totals"},
              {"rank", rank},
              {"label", label},
              {"count", 1},
              {"traffic", json::array()}};
  for (const auto& [to, bytes] : bytes_to) totals["traffic"].push_back({to, 1, 1, bytes});
  return totals;
}

/// A cube of n^3 cells in blocks, which trade their faces.
std::vector<json> halo_program(int p, double n) {
  const std::vector<int> grid = bsp::balanced_grid(p, 3);
  std::vector<json> lines;
  double h = 0;
  std::size_t partners = 0;
  for (int rank = 0; rank < p; ++rank) {
    std::map<int, double> bytes_to;
    double words = 0;
    for (int axis = 2, stride = 1; axis >= 0; stride *= grid[axis--]) {
      for (const int step : {-1, 1}) {
        const int place = (rank / stride % grid[axis]) + step;
        if (place < 0 || place == grid[axis]) continue;
        bytes_to[rank + (step * stride)] = 8 * n * n * grid[axis] / p;
        words += n * n * grid[axis] / p;
      }
    }
    h = std::max(h, words);
    partners = std::max(partners, bytes_to.size());
    lines.push_back(totals_of("halo", rank, bytes_to));
  }
  lines.push_back({{"label", "halo"},
                   {"count", 50},
                   {"w", 8 * n * n * n / p},
                   {"h", h},
                   {"partners", partners}});
  lines.push_back(memory_of(6e6 + (16 * n * n * n / p)));
  return lines;
}

/// Transposes n^3 numbers in each column of a square grid at once.
std::vector<json> transposing_program(int p, double n) {
  const int side = bsp::balanced_grid(p)[0];
  const double part_words = 2 * n * n * n / p / side;
  std::vector<json> lines;
  for (int column = 0; column < side; ++column) {
    std::vector<int> group(side);
    for (int row = 0; row < side; ++row) group[row] = (row * side) + column;
    lines.push_back({{"label", "transpose"},
                     {"collective", "all_to_all"},
                     {"method", "parts"},
                     {"group", group},
                     {"w", 0},
                     {"h", part_words * (side - 1)},
                     {"partners", side - 1}});
    for (const int rank : group) {
      std::map<int, double> bytes_to;
      for (const int to : group) bytes_to[to] = 8 * part_words;
      bytes_to.erase(rank);
      lines.push_back(totals_of("transpose", rank, bytes_to));
    }
  }
  return lines;
}

std::vector<int> half_of(int p, int half) {
  std::vector<int> ranks(p / 2);
  std::iota(ranks.begin(), ranks.end(), half * p / 2);
  return ranks;
}

TEST_F(Extrapolation, RanksThatTakeTurnsCostWhatOneThatAlwaysSendsDoes) {
  const auto sending_to_all = [](bool take_turns) {
    return [take_turns](int p, double n) {
      const double h = 64 * n * (p - 1);
      std::vector<json> lines{{{"label", "column"},
                               {"count", p},
                               {"w", 0},
                               {"h", h},
                               {"volume", h},
                               {"partners", p - 1}}};
      for (int rank = 0; rank < (take_turns ? p : 1); ++rank) {
        std::map<int, double> bytes_to;
        for (int to = 1; to < p; ++to)
          bytes_to[(rank + to) % p] = 8 * 64 * n * (take_turns ? 1 : p);
        lines.push_back(totals_of("column", rank, bytes_to));
      }
      return lines;
    };
  };
  const double fixed_seconds =
      bsp::predict_file(write_ledger(sending_to_all(false), 512, 1024), machine, options)
          .communication_seconds;
  const bsp::Model model = fit(sending_to_all(true), {4, 8, 16, 32});
  EXPECT_NEAR(predict(model, machine, 512, {{"n", 1024}}, options).communication_seconds,
              fixed_seconds, 0.05 * fixed_seconds);
}

TEST_F(Extrapolation, KnowsWhatOfAHaloStaysInANode) {
  const bsp::Model model = fit(halo_program, {8, 16, 32, 64});
  EXPECT_EQ(model.parts[0].topology, bsp::Topology::grid_3d);
  for (const int ranks_per_node : {1, 16, 128}) {
    options.ranks_per_node = ranks_per_node;
    expect_as_its_ledger(model, halo_program, 4096, 2048, 0.15);
  }
}

TEST_F(Extrapolation, TakesTheDimensionFromMemoryWhereFixedCostsHideItInTheTime) {
  // The resident sizes of a finite-volume code, in kB. It holds about 100 n^2 / (p - 1) bytes.
  const std::map<int, std::map<double, double>> kilobytes{
      {5, {{256, 2826}, {384, 4760}, {512, 7856}, {768, 16155}}},
      {9, {{256, 2068}, {384, 3158}, {512, 4784}, {768, 8868}}},
      {17, {{256, 1987}, {384, 2716}, {512, 3543}, {768, 5661}}},
      {33, {{256, 2540}, {384, 3047}, {512, 3498}, {768, 4846}}}};
  const Program program = [&](int p, double n) {
    return std::vector<json>{
        {{"label", "step"}, {"h", 0}, {"compute", 4e-3 + (1e-7 * n * n / p)}},
        {{"record", "memory"}, {"rank", 0}, {"data_bytes", 1e3 * kilobytes.at(p).at(n)}}};
  };
  const bsp::Model model = fit(program, {5, 9, 17, 33}, {256, 384, 512, 768});
  EXPECT_GT(predict(model, machine, 88, {{"n", 2e4}}).rank_memory().interval.high, 100 * 4e8 / 87);
}

TEST_F(Extrapolation, TellsTheIterationsOfAShortRunFromTheSetUpBeforeThem) {
  std::vector<std::string> paths;
  for (const int p : {4, 8, 16, 32}) {
    for (const double n : {96, 128, 192, 256}) {
      for (const int steps : {10, 20}) {
        const double noise = paths.size() % 3 == 0 ? 1.2 : 0.9;
        const double seconds = noise * 2e-9 * n * n * n / p;
        const std::vector<json> lines{
            {{"format", "bsp-ledger"}, {"version", 1}, {"p", p}},
            {{"record", "parameters"}, {"values", {{"n", n}, {"steps", steps}}}},
            {{"label", "halo"}, {"h", n}, {"compute", 20 * seconds}},
            {{"label", "halo"}, {"h", n}, {"compute", seconds}, {"count", steps - 1}},
            memory_of(24 * n * n * n / p)};
        std::string text;
        for (const json& line : lines) text += line.dump() + "\n";
        paths.push_back(scratch.write(fmt::format("{}.jsonl", paths.size()), text));
      }
    }
  }
  const bsp::Prediction long_run =
      predict(bsp::fit_model(paths), machine, 512, {{"n", 2048}, {"steps", 1e4}});
  EXPECT_TRUE(long_run.known_seconds());
  EXPECT_NEAR(long_run.compute_seconds / (1e4 * 2e-9 * 2048 * 2048 * 2048 / 512), 1, 0.2);
}

TEST_F(Extrapolation, KeepsTheComputeOfALabelThatNoRunHasRepeated) {
  const Program program = [](int /*p*/, double steps) {
    std::vector<json> lines{
        {{"label", "step"}, {"h", 0}, {"compute", 1}, {"count", static_cast<int>(steps)}},
        memory_of(1e6)};
    if (steps >= 20) lines.push_back({{"label", "output"}, {"h", 0}, {"compute", 1}});
    return lines;
  };
  EXPECT_TRUE(fit(program, {4, 8, 16, 32}, {10, 20, 30, 39}).parts.at(1).laws.contains("compute"));
}

TEST_F(Extrapolation, GroupsOnOneNodeShareItsLink) {
  const bsp::Model model = fit(transposing_program, {4, 16, 36, 64});
  expect_as_its_ledger(model, transposing_program, 1024, 2048, 0.02);
  // Each of 16 nodes sends 15/16 of its 8.6 GB, at 23 GB/s.
  EXPECT_GT(predict(model, machine, 2048, {{"n", 2048}}, options).communication_seconds, 0.345);
}

TEST_F(Extrapolation, FollowsTheGroupThatIsSlowestAtTheSizeAndOnTheMachineAskedAbout) {
  // Of two coupled solvers one syncs often, and is the slower in all the fitted runs.
  for (const bool computes : {true, false}) {
    for (const char* second_label : {"air", "ocean"}) {
      const Program program = [&](int p, double n) {
        return std::vector<json>{
            {{"label", "ocean"}, {"group", half_of(p, 0)}, {"count", 4000}, {"w", 0}, {"h", 0}},
            {{"label", second_label},
             {"group", half_of(p, 1)},
             {"count", 10},
             {"w", computes ? 16 * n * n / p : 0},
             {"h", computes ? 0 : n * n / p}},
            {{"label", "couple"}, {"w", 0}, {"h", 0}}};
      };
      SCOPED_TRACE(fmt::format("{} {}", second_label, computes ? "computes" : "sends"));
      const bsp::Model model = fit(program, {8, 16, 32, 64});
      options.model = bsp::CostModel::classic;
      expect_as_its_ledger(model, program, 256, 512, 0.01);
      expect_as_its_ledger(model, program, 256, 1e6, 0.01);
      EXPECT_EQ(predict(model, machine, 256, {{"n", 512}}, options).supersteps, 4001);
      EXPECT_EQ(predict(model, machine, 256, {{"n", 1e6}}, options).supersteps, 11);

      machine.g *= 1e6;
      machine.r /= 1e6;
      expect_as_its_ledger(model, program, 8, 256, 0.01);
      machine = bsp::Machine::find("infiniband-200g");
      options.model = bsp::CostModel::refined;
      // Under one label the empty supersteps get the barriers of those that send.
      const double tolerance = second_label == std::string("air") ? 0.05 : 0.15;
      expect_as_its_ledger(model, program, 256, 512, tolerance);
      expect_as_its_ledger(model, program, 256, 1e6, tolerance);
    }
  }
}

TEST_F(Extrapolation, KeepsAGroupThatIsTheLighterInEveryRunButGrowsFaster) {
  const Program program = [](int p, double n) {
    return std::vector<json>{
        {{"label", "ocean"},
         {"group", half_of(p, 0)},
         {"count", 20},
         {"w", 1e4 * n * n / p},
         {"h", 8}},
        {{"label", "air"}, {"group", half_of(p, 1)}, {"count", 10}, {"w", n * n * n / p}, {"h", 0}},
        {{"label", "couple"}, {"w", 0}, {"h", 0}}};
  };
  const bsp::Model model = fit(program, {8, 16, 32, 64});
  for (const double n : {256.0, 4096.0, 1e6}) expect_as_its_ledger(model, program, 64, n, 0.05);

  // At this size the air's work is 0.9 of the ocean's, so doubts about both leave S open.
  bsp::Model doubtful = model;
  doubtful.parts[1].laws.at("W").rivals.emplace_back("12*n^3/p");
  doubtful.parts[0].laws.at("W").rivals.emplace_back("2.4e5*n^2/p");
  const bsp::Estimate supersteps =
      predict(doubtful, machine, 64, {{"n", 18000}}).figures().supersteps;
  EXPECT_EQ(supersteps.value, 21);
  EXPECT_EQ(supersteps.interval.low, 11);
}

TEST_F(Extrapolation, PricesManySmallStepsAndAFewLargeOnesApart) {
  const Program program = [](int p, double n) {
    return std::vector<json>{
        {{"label", "mixed"}, {"count", 2}, {"w", 0}, {"h", 4096 * n * n / p}, {"partners", 1}},
        {{"label", "mixed"}, {"count", 5000}, {"w", 0}, {"h", 4}, {"partners", 1}}};
  };
  const bsp::Model model = fit(program, {8, 16, 32, 64});
  options.ranks_per_node = 1;
  expect_as_its_ledger(model, program, 32, 128, 1e-6);
  expect_as_its_ledger(model, program, 1024, 2048, 0.05);
}

TEST_F(Extrapolation, SumsLevelsThatAreLabelledByNumberAlongTheCriticalPath) {
  // The last level is on two ranks, while the others wait.
  const Program program = [](int p, double n) {
    std::vector<json> lines;
    for (int level = 0; std::exp2(level) < n; ++level)
      lines.push_back({{"label", fmt::format("level {}", level)},
                       {"w", n * n / p / std::pow(4, level)},
                       {"h", 0}});
    lines.push_back(
        {{"label", "coarsest"}, {"group", {0, 1}}, {"count", 7}, {"w", 1000}, {"h", 8}});
    lines.push_back({{"label", "end"}, {"w", 0}, {"h", 0}});
    return lines;
  };
  const bsp::Model model = fit(program, {4, 8, 16, 32});
  EXPECT_EQ(model.parts[0].label, "level #");
  const bsp::Prediction prediction = predict(model, machine, 512, {{"n", 4096}});
  EXPECT_EQ(prediction.supersteps, 12 + 7 + 1);
  EXPECT_NEAR(prediction.w, (4.0 / 3 * 4096 * 4096 / 512) + 7000, 50);
}

TEST_F(Extrapolation, RecommendsOnlyNodesThatHoldTheProblem) {
  const bsp::Model model = fit(halo_program, {8, 16, 32, 64}, {16, 24, 32, 48});
  // The largest run's data are a 200th of its fixed 6 MB, and here 16 TB.
  const bsp::Scaling scaling = on_nodes(model, {2, 32, 64, 128}, 1e4);
  EXPECT_NEAR(scaling.rows[0].node_memory.value, 8e12, 1e10);
  EXPECT_EQ(scaling.rows[1].memory_fit, bsp::MemoryFit::exceeds);
  EXPECT_GE(scaling.recommended, 2);
  EXPECT_THAT(bsp::report::scaling_text(on_nodes(model, {1, 2}, 1e4)),
              HasSubstr("none of these fits"));

  machine = bsp::Machine::find("cray-t3e");
  const json unsure = json::parse(bsp::report::scaling_json(on_nodes(model, {64, 128}, 1e4)));
  EXPECT_EQ(unsure["recommended_ranks"], nullptr);
  EXPECT_EQ(unsure["rows"][0]["fits_in_memory"], nullptr);
  EXPECT_NE(unsure["efficient_ranks"], nullptr);
}

TEST_F(Extrapolation, AResidentSizeThatHidesTheDataLeavesMemoryUnknown) {
  const Program program = [](int p, double n) {
    const double scatter = 1e5 * std::sin(p + (n * n));
    return std::vector<json>{
        {{"w", n * n / p}, {"h", 1}},
        {{"record", "memory"}, {"rank", 0}, {"data_bytes", 4e6 + scatter + (n * n / p)}}};
  };
  const bsp::Scaling scaling = on_nodes(fit(program, {4, 8, 16, 32}), {2, 4}, 1e6);
  EXPECT_FALSE(scaling.rows[0].node_memory.known());
  EXPECT_EQ(scaling.rows[0].memory_fit, bsp::MemoryFit::unknown);
  EXPECT_FALSE(scaling.recommended);
}

TEST_F(Extrapolation, SaysUnknownAndWhichRehearsalWouldTell) {
  const Program program = [](int p, double n) {
    const std::map<double, int> iterations{{32, 48}, {64, 95}, {128, 122}, {256, 310}};
    return std::vector<json>{
        {{"label", "iterate"}, {"count", iterations.at(n)}, {"w", n * n / p}, {"h", 1}},
        memory_of(8 * n * n / p)};
  };
  const bsp::Model model = fit(program, {4, 8, 16, 32});
  EXPECT_FALSE(model.parts[0].laws.at("S").is_exact);
  const bsp::Scaling scaling = on_nodes(model, {4, 8}, 1e5);
  const json seen = json::parse(bsp::report::scaling_json(scaling));
  for (const char* key :
       {"supersteps", "W", "predicted_seconds", "compute_seconds", "node_hours", "efficiency"})
    EXPECT_EQ(seen["rows"][1][key], nullptr) << key;
  EXPECT_EQ(seen["rows"][1]["memory_bytes"], 8e10 / 512);
  EXPECT_EQ(seen["recommended_ranks"], nullptr);
  // The largest size that doubles the runs' and needs less than 4 GiB is n = 16384.
  const std::string command = seen.value("next_rehearsal", "");
  EXPECT_THAT(
      command,
      testing::ContainsRegex(
          "^bsp rehearse --ranks [0-9]+ --set m=8192 -o .* -- './my solver' --side=\\{m\\}$"));
  EXPECT_THAT(bsp::report::scaling_text(scaling),
              testing::AllOf(HasSubstr("unknown"), HasSubstr(command)));
  EXPECT_THAT(bsp::report::prediction_text(scaling.rows[1].prediction),
              HasSubstr("Time: unknown ("));
}

}  // namespace
