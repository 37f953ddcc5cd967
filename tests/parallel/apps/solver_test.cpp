#include "cg/solver.hpp"

#include <numbers>

#include "cg/problem.hpp"
#include "common/application.hpp"
#include "support/parallel.hpp"

namespace {

namespace cg = apps::cg;
using bsp::World;
using Solver = test::Parallel;
using RealDataSolver = test::ParallelOnRealData;

constexpr cg::Stopping stopping{.tolerance = 1e-8, .max_iterations = 10000};

TEST_ON_RANKS(Solver, FindsOnesOnGridsLargerAndSmallerThanTheRankCount) {
  on_all_ranks([](World& world) {
    for (const int side : {1, 2, 20}) {
      const cg::Matrix matrix = cg::poisson_matrix(world, side);
      const cg::Solution solution = cg::solve(world, matrix, cg::row_sums(matrix), stopping);
      EXPECT_TRUE(solution.converged);
      EXPECT_TRUE(solution.x.isOnes(1e-6)) << side;
    }
  });
}

TEST_ON_RANKS(Solver, GivesUpWhenTheResidualTakesTooLongToHalve) {
  on_all_ranks([](World& world) {
    const cg::Matrix matrix = cg::poisson_matrix(world, 40);
    const cg::Solution solution =
        cg::solve(world, matrix, Eigen::VectorXd::Ones(matrix.local.rows()),
                  {.least_iterations_per_halving = 3, .iterations_per_halving_and_row = 0});
    EXPECT_TRUE(solution.has_stagnated);
    EXPECT_FALSE(solution.converged);
    EXPECT_EQ(solution.iterations, 3);
  });
}

TEST_ON_RANKS(Solver, SolvesForAnEigenvectorInOneIterationAtAnyScale) {
  on_all_ranks([](World& world) {
    constexpr int side = 9;
    const double angle = std::numbers::pi / (side + 1);
    const cg::Matrix matrix = cg::poisson_matrix(world, side);
    Eigen::VectorXd mode(matrix.local.rows());
    for (Eigen::Index i = 0; i < mode.size(); ++i) {
      const auto [y, x] = std::ldiv(matrix.rows.first + i, side);
      mode[i] = std::sin(angle * static_cast<double>(x + 1)) *
                std::sin(angle * static_cast<double>(y + 1));
    }
    for (const double scale : {1.0, 1e-200, 1e200}) {
      const cg::Solution solution = cg::solve(world, matrix, scale * mode, stopping);
      EXPECT_EQ(solution.iterations, 1);
      EXPECT_TRUE((solution.x / scale).isApprox(mode / (4 - (4 * std::cos(angle))), 1e-12));
    }
  });
}

TEST_ON_RANKS(Solver, ExchangesOneGridRowWithEachNeighbour) {
  const auto ledger = recorded([](World& world) {
    const cg::Matrix matrix = cg::poisson_matrix(world, 16);
    EXPECT_EQ(cg::solve(world, matrix, cg::row_sums(matrix), {.max_iterations = 3}).iterations, 3);
  });
  std::vector<double> halo_words;
  for (const bsp::Superstep& step : ledger.supersteps) {
    if (step.label == "halo") halo_words.push_back(step.h);
  }
  EXPECT_EQ(halo_words, std::vector(3, 16.0 * std::min(size() - 1, 2)));
}

TEST_ON_RANKS(RealDataSolver, TakesAsManyIterationsAsNumPy) {
  const std::vector<std::tuple<std::string, long, double>> matrices{{"LFAT5", 46, 7},
                                                                    {"bcsstk03", 640, 129},
                                                                    {"gr_30_30", 7744, 41},
                                                                    {"1138_bus", 4054, 935},
                                                                    {"bcsstk25", 252241, 3262}};
  on_all_ranks([&](World& world) {
    for (const auto& [name, nonzeros, iterations] : matrices) {
      const cg::Matrix matrix =
          cg::load_matrix(world, test::real_data("matrices/" + name + ".mtx"));
      const cg::Solution solution = cg::solve(world, matrix, cg::row_sums(matrix), stopping);
      EXPECT_EQ(bsp::all_reduce(world, matrix.local.nonZeros(), std::plus{}), nonzeros) << name;
      EXPECT_LE(solution.relative_residual, 1e-8) << name;
      EXPECT_NEAR(static_cast<double>(solution.iterations), iterations, 0.06 * iterations) << name;
    }
    EXPECT_THAT([&] { return cg::load_matrix(world, test::real_data("matrices/west0067.mtx")); },
                testing::ThrowsMessage<apps::Refusal>(testing::HasSubstr("not symmetric")));
  });
}

}  // namespace
