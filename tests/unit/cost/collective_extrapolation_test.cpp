#include "made_up_programs.hpp"

namespace {

using nlohmann::json;
using CollectiveExtrapolation = test::Extrapolation;

/// The supersteps of so many broadcasts of `words` each, with `seconds` of compute before each.
void add_broadcasts(std::vector<json>& lines, int p, double words, int count, double seconds) {
  json line{{"label", "panel"}, {"collective", "broadcast"}, {"method", "parts"},
            {"count", count},   {"partners", p - 1},         {"compute", seconds}};
  if (words < 1024) {
    line["h"] = words * (p - 1);
    line["shared"] = {8 * words, 1};
    lines.push_back(line);
    return;
  }
  line["h"] = words * (p - 1) / p;
  lines.push_back(line);
  line["compute"] = 0;
  lines.push_back(line);
}

/// As in an LU factorisation, each column is shorter than the one before.
std::vector<json> shrinking_columns(int p, double n) {
  std::vector<json> lines{test::memory_of(8 * n * n / p)};
  for (int rows = static_cast<int>(n); rows > 0; --rows) add_broadcasts(lines, p, rows, 1, 0);
  return lines;
}

TEST_F(CollectiveExtrapolation, FollowsEachLengthOfValueIntoItsOwnAlgorithm) {
  // No value of the first runs is long. The second runs have both kinds.
  for (const std::vector<double>& sizes :
       {std::vector<double>{96, 192, 384, 768}, {400, 800, 1600, 3200}}) {
    const bsp::Model model = fit(shrinking_columns, {4, 8, 16, 32}, sizes);
    for (const double n : {1500, 5000, 20000}) {
      SCOPED_TRACE(fmt::format("n = {} from runs up to {}", n, sizes.back()));
      const bsp::Prediction fitted = predict(model, machine, 512, {{"n", n}}, options);
      const bsp::Prediction actual =
          bsp::predict_file(write_ledger(shrinking_columns, 512, n), machine, options);
      EXPECT_NEAR(fitted.supersteps, actual.supersteps, 0.01 * n);
      EXPECT_NEAR(fitted.h / actual.h, 1, 0.03);
    }
  }
}

TEST_F(CollectiveExtrapolation, KeepsAShortValueShortBesideALongOne) {
  const test::Program program = [](int p, double n) {
    std::vector<json> lines{test::memory_of(8 * n * n / p)};
    add_broadcasts(lines, p, n, 900, 0);
    add_broadcasts(lines, p, 64 * n, 100, 0);
    return lines;
  };
  const bsp::Model model = fit(program, {4, 8, 16, 32}, {2, 4, 8, 12});
  const bsp::Prediction fitted = predict(model, machine, 512, {{"n", 100}}, options);
  EXPECT_EQ(fitted.supersteps, 1100);
  EXPECT_NEAR(fitted.h, (900 * 100 * 511) + (2 * 100 * 6400 * 511 / 512.0), 1);
}

TEST_F(CollectiveExtrapolation, KeepsTheOverlapOfLongCalls) {
  const test::Program program = [](int p, double n) {
    std::vector<json> lines;
    add_broadcasts(lines, p, 64 * n, 100, 1e-2);
    lines.front()["overlap_compute"] = 1e-2;
    return lines;
  };
  const bsp::Model model = fit(program, {4, 8, 16, 32});
  options.model = bsp::CostModel::classic;
  const double actual_seconds =
      bsp::predict_file(write_ledger(program, 256, 4096), machine, options).hidden_seconds;
  EXPECT_NEAR(predict(model, machine, 256, {{"n", 4096}}, options).hidden_seconds / actual_seconds,
              1, 0.01);
}

TEST_F(CollectiveExtrapolation, ComputeDoesNotJumpWhereTheAlgorithmChanges) {
  const test::Program per_call = [](int p, double n) {
    std::vector<json> lines{test::memory_of(8 * n)};
    add_broadcasts(lines, p, n, static_cast<int>(n), 1e-3);
    return lines;
  };
  const test::Program per_word = [](int p, double n) {
    std::vector<json> lines{test::memory_of(8 * n)};
    add_broadcasts(lines, p, n, 100, 1e-6 * n * (p - 1));
    return lines;
  };
  for (const test::Program& program : {per_call, per_word}) {
    const bsp::Model model = fit(program, {4, 8, 16, 32});
    const double actual_seconds =
        bsp::predict_file(write_ledger(program, 64, 4096), machine, options).compute_seconds;
    EXPECT_NEAR(
        predict(model, machine, 64, {{"n", 4096}}, options).compute_seconds / actual_seconds, 1,
        0.05);
  }
}

}  // namespace
