#include <numbers>

#include "heat/diffusion.hpp"
#include "matmul/summa.hpp"
#include "sort/keys.hpp"
#include "sort/sample_sort.hpp"
#include "support/parallel.hpp"

namespace {

using bsp::World;
using SampleSort = test::Parallel;
using Summa = test::Parallel;
using Heat = test::Parallel;

TEST_ON_RANKS(SampleSort, EqualsStdSortAndIsBalancedOnEveryKindOfKeys) {
  on_all_ranks([](World& world) {
    for (const std::string& kind : apps::sort::key_kinds()) {
      for (const int n : {0, 2, 50, 30'000}) {
        auto keys = apps::sort::make_keys(kind, n, world.rank(), world.size());
        apps::sort::sample_sort(world, keys);
        auto expected = apps::sort::make_keys(kind, n, 0, 1);
        std::ranges::sort(expected);
        EXPECT_TRUE(bsp::all_gather(world, keys).to_vector() == expected) << kind << ' ' << n;
        EXPECT_LE(keys.size(), (1.03 * n / world.size()) + 1) << kind << ' ' << n;
      }
    }
  });
}

TEST_ON_RANKS(Summa, EqualsEigenOnOneRank) {
  using namespace apps::matmul;
  on_all_ranks([](World& world) {
    for (const int n : {1, 5, 300}) {
      Grid grid(world, n);
      const Eigen::MatrixXd tile = multiply(grid, grid.tile(element_of_a), grid.tile(element_of_b));
      const auto top = static_cast<Eigen::Index>(grid.rows.first(grid.column.rank()));
      const auto left = static_cast<Eigen::Index>(grid.columns.first(grid.row.rank()));
      const Eigen::MatrixXd a = Eigen::MatrixXd::NullaryExpr(
          n, n, [](Eigen::Index i, Eigen::Index j) { return element_of_a(i, j); });
      const Eigen::MatrixXd b = Eigen::MatrixXd::NullaryExpr(
          n, n, [](Eigen::Index i, Eigen::Index j) { return element_of_b(i, j); });
      const Eigen::MatrixXd whole = a * b;
      EXPECT_TRUE(tile.isApprox(whole.block(top, left, tile.rows(), tile.cols()), 1e-12)) << n;
      EXPECT_EQ(bsp::all_reduce(world, tile.size(), std::plus{}), n * n);
    }
  });
}

template <std::size_t D>
void expect_own_solution(World& world, int n) {
  apps::heat::Diffusion<D> diffusion(world, n);
  for (int step = 0; step < 7; ++step) diffusion.step();
  double factor = 1;
  for (std::size_t waves = 1; waves <= D; ++waves) {
    const double angle = static_cast<double>(waves) * std::numbers::pi / (n + 1);
    factor -= apps::heat::diffusion_number<D> * (2 - (2 * std::cos(angle)));
  }
  EXPECT_LT(diffusion.deviation_from(std::pow(factor, 7)), 1e-14) << D << ' ' << n;
}

TEST_ON_RANKS(Heat, FollowsTheSchemesOwnSolutionToRounding) {
  on_all_ranks([](World& world) {
    for (const int n : {2, 5, 23}) {
      expect_own_solution<2>(world, n);
      expect_own_solution<3>(world, n);
    }
  });
}

template <std::size_t D>
void expect_second_order(World& world, int steps_per_256_points, double most_error) {
  const auto error = [&](int intervals) {
    apps::heat::Diffusion<D> diffusion(world, intervals - 1);
    const int steps = intervals * intervals / 256 * steps_per_256_points;
    for (int step = 0; step < steps; ++step) diffusion.step();
    return bsp::all_reduce(world, diffusion.deviation_from(diffusion.amplitude_after(steps)),
                           std::ranges::max);
  };
  const double fine = error(32);
  EXPECT_LT(fine, most_error) << D;
  EXPECT_NEAR(error(16) / fine, 4, 0.1) << D;
}

TEST_ON_RANKS(Heat, ApproachesTheAnalyticSolutionInSecondOrder) {
  on_all_ranks([](World& world) {
    expect_second_order<2>(world, 16, 1e-3);
    expect_second_order<3>(world, 8, 2e-3);
  });
}

}  // namespace
