#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "cost/laws/peak_law.hpp"

namespace {

using bsp::detail::LawFinder;
using bsp::detail::Noise;

struct Runs {
  std::vector<double> ranks{4, 16, 64, 128, 256};
  std::vector<double> sizes{1e5, 2e5, 4e5, 8e5};
  double dimension = 1;
  double noise = 0;
};

bsp::Law rediscover(const std::string& truth, const Runs& runs = {}) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> factor(1 - runs.noise, 1 + runs.noise);
  std::vector<bsp::Variables> points;
  LawFinder::Question question{{}, runs.noise > 0 ? Noise::measured : Noise::none};
  for (const double p : runs.ranks) {
    for (const double n : runs.sizes) {
      points.push_back({{"p", p}, {"n", n}});
      question.values.emplace_back(bsp::Formula(truth)(points.back()) * factor(random));
    }
  }
  return LawFinder({{"p"}, {"n", runs.dimension}}, points).find(question);
}

/// The law's value far beyond the runs, as a multiple of the truth's.
double ratio_far_out(const bsp::Formula& found, const std::string& truth, double n = 5.12e7) {
  const bsp::Variables far{{"p", 32768}, {"n", n}};
  return found(far) / bsp::Formula(truth)(far);
}

TEST(Law, OfACommonAlgorithmIsFoundExactly) {
  for (const char* truth : {"2*n/p", "4*sqrt(n)/sqrt(p)", "6*n^2/p^(2/3)", "3*log2(p)",
                            "n*log2(n)/p", "5*n*log2(n/p)/p", "7"}) {
    const bsp::Law law = rediscover(truth);
    EXPECT_EQ(law.formula.text(), truth);
    EXPECT_TRUE(law.is_exact) << truth;
  }
}

TEST(Law, FollowsCapsWholeLevelsAndTheStepsOfAGrid) {
  const Runs runs{{2, 4, 8, 12, 16, 32, 64, 96}, {24, 40, 64, 100, 180}, 3};
  for (const char* truth :
       {"100*min(p - 1, 31)", "12*ceil(log2(n)) + 3", "n^2*shared_surface(p, 3)",
        "2*n/extent(p, 2, 1) + 2*n/extent(p, 2, 2) + 4",
        "ceil(n/extent(p, 2, 1))*ceil(n/extent(p, 2, 2))", "8*n^3/p + 300*p + 4e6",
        "16*extent(p, 3, 1)^3*(p - 1)/p", "5*(n/extent(p, 3, 1) + 2)*(n/extent(p, 3, 2) + 2)"}) {
    const bsp::Law law = rediscover(truth, runs);
    EXPECT_TRUE(law.is_exact) << truth << " as " << law.formula.text();
    EXPECT_NEAR(ratio_far_out(law.formula, truth, 3000), 1, 1e-6)
        << truth << " as " << law.formula.text();
  }
}

TEST(Law, OfASumOverLevelsIsNearlyRight) {
  const std::string truth = "6*n^2/p^(2/3)*(1 - 1/n^2)*4/3 + 48*n/p^(1/3) + 8*log2(n) + 5*log2(p)";
  const bsp::Law law = rediscover(truth, {{8, 27, 64, 125}, {64, 128, 256, 512}, 3});
  EXPECT_FALSE(law.is_exact);
  EXPECT_NEAR(ratio_far_out(law.formula, truth, 8192), 1, 0.02) << law.formula.text();
}

TEST(Law, LetsFewRanksFollowAnother) {
  EXPECT_THAT(rediscover("(p < 16 ? 2 : 4)*n/sqrt(p)").formula.text(),
              testing::StartsWith("p >= 16 ? 4*n/sqrt(p) :"));
}

TEST(Law, DoesNotTakeRoundingForAnotherPath) {
  const bsp::Law law = rediscover("floor(n/p)", {{4, 8, 16, 32, 64}, {5e5, 1e6, 2e6, 4e6}});
  EXPECT_EQ(law.formula.text(), "n/p");
  EXPECT_FALSE(law.is_exact);
}

TEST(Law, LeavesOpenWhereBetweenTwoRunsThePathChanges) {
  const bsp::Law law = rediscover("(n < 1.2e5 ? 1 : 3)*n/p");
  std::vector<bsp::Formula> formulas = law.rivals;
  formulas.push_back(law.formula);
  const auto values_at = [&](double n) {
    std::vector<double> values;
    values.reserve(formulas.size());
    for (const bsp::Formula& formula : formulas) values.push_back(formula({{"p", 10}, {"n", n}}));
    return values;
  };
  EXPECT_THAT(values_at(1e5), testing::Each(testing::DoubleEq(1e4)));
  for (const auto& [n, truth] : {std::pair(1.9e5, 5.7e4), {1e4, 1e3}}) {
    const auto [low, high] = std::ranges::minmax(values_at(n));
    EXPECT_GT(high, 2 * low) << n;
    EXPECT_GE(high, truth) << n;
  }
}

TEST(Law, OfTimeStepsIsLinearFromAnyTwoValues) {
  for (const auto& [few, many] : {std::pair(2.0, 4.0), {1, 2}, {2, 16}, {4, 16}, {10, 20}}) {
    std::vector<bsp::Variables> points;
    LawFinder::Question question;
    for (const double p : {4, 8, 16, 32}) {
      for (const double steps : {few, many}) {
        points.push_back({{"p", p}, {"steps", steps}});
        question.values.emplace_back(steps * (p - 1));
      }
    }
    const LawFinder finder(
        {{"p"}, {.name = "steps", .is_per_rank = true, .is_iteration_count = true}}, points);
    const bsp::Law law = finder.find(question);
    EXPECT_EQ(law.formula.text(), "steps*(p - 1)") << few;
    EXPECT_THAT(law.rivals, testing::IsEmpty()) << few;
  }
}

TEST(Law, KeepsARivalThatTheRunsCannotRuleOut) {
  // From 8 to 64 ranks the neighbours of a block in three dimensions happen to number log2(p).
  const bsp::Law law = rediscover("log2(p)", {.ranks = {8, 16, 32, 64}});
  std::vector<double> far{law.formula({{"p", 4096}})};
  for (const bsp::Formula& rival : law.rivals) far.push_back(rival({{"p", 4096}}));
  EXPECT_THAT(far, testing::IsSupersetOf({6.0, 12.0}));
}

/// The lowest and the highest that the law and its rivals give far out, as multiples of the truth.
std::pair<double, double> range_far_out(const bsp::Law& law, const std::string& truth) {
  std::vector<double> ratios{ratio_far_out(law.formula, truth)};
  for (const bsp::Formula& rival : law.rivals) ratios.push_back(ratio_far_out(rival, truth));
  return {std::ranges::min(ratios), std::ranges::max(ratios)};
}

TEST(Law, ThatMissesATurnInTheLastRunsHasARivalThatFollowsIt) {
  const std::string truth = "n*min(p/12, 1, (32/p)^0.4)";
  const auto [low, high] = range_far_out(rediscover(truth, {.ranks = {4, 8, 16, 32, 64}}), truth);
  EXPECT_LT(low, 1.3);
  EXPECT_GT(high, 0.77);
}

TEST(Law, DoesNotTakeAStairForTheTop) {
  for (const std::vector<double>& ranks :
       {std::vector<double>{4, 8, 16, 32, 64}, {2, 8, 12, 32, 64}}) {
    const bsp::Law law = rediscover("100*3^ceil(log2(p)/2)", {.ranks = ranks});
    // The last two runs both have 2,700.
    EXPECT_GT(range_far_out(law, "2700").second, 4) << law.formula.text();
  }
}

TEST(Law, OfAPeakMayBeTheLargerOfTwo) {
  const std::string truth = "9e4 + max(8192*p + 8*n/p, 33*n/p)";
  std::vector<bsp::Variables> points;
  std::vector<double> loads;
  LawFinder::Question question;
  for (const double p : {4, 8, 16, 32, 64}) {
    for (const double n : {4e4, 8e4, 16e4, 32e4}) {
      question.values.emplace_back(
          bsp::Formula(truth)(points.emplace_back(bsp::Variables{{"p", p}, {"n", n}})));
      loads.push_back(n / p);
    }
  }
  const bsp::Law law = find_peak_law(LawFinder({{"p"}, {"n"}}, points), question, loads);
  for (const double n : {5e7, 5e12})
    EXPECT_NEAR(ratio_far_out(law.formula, truth, n), 1, 0.02) << law.formula.text();
}

TEST(Law, DoesNotFitNoiseAndReportsIt) {
  const bsp::Law law = rediscover("1e-9*n/p", {.noise = 0.2});
  EXPECT_FALSE(law.is_exact);
  EXPECT_NEAR(ratio_far_out(law.formula, "1e-9*n/p"), 1, 0.1);
  EXPECT_NEAR(law.error, 0.12, 0.05);
}

}  // namespace
