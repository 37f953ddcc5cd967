#include <cmath>
#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "support/command.hpp"
#include "support/files.hpp"

namespace {

using nlohmann::json;
using test::expect_failure;
using test::run_on;

class CgProgram : public testing::Test {
 protected:
  [[nodiscard]] test::Outcome solve(const std::string& kind, const std::string& body,
                                    const std::string& flags = "") const {
    const std::string path = scratch.write("a.mtx", "%%MatrixMarket matrix " + kind + "\n" + body);
    return run_on(3, fmt::format("bsp-cg {} {}", path, flags));
  }

  test::Scratch scratch;
};

TEST_F(CgProgram, WritesTheSolutionForAGivenRightHandSide) {
  const std::string rhs =
      scratch.write("b.mtx", "%%MatrixMarket matrix array real general\n2 1\n1\n2\n");
  const auto outcome = solve("coordinate real symmetric", "2 2 3\n1 1 4\n2 1 1\n2 2 3\n",
                             fmt::format("--json --rhs {} -o {}", rhs, scratch.path("x.mtx")));
  ASSERT_EQ(outcome.status, 0) << outcome;
  const json result = json::parse(outcome.out);
  EXPECT_EQ(result.at("iterations"), 2);
  EXPECT_EQ(result.at("converged"), true);
  EXPECT_LE(result.at("relative_residual"), 1e-8);
  EXPECT_GT(result.at("seconds"), 0);

  const std::string header = "%%MatrixMarket matrix array real general\n2 1\n";
  const std::string written = test::read_file(scratch.path("x.mtx"));
  ASSERT_THAT(written, testing::StartsWith(header));
  double first = 0;
  double second = 0;
  std::istringstream(written.substr(header.size())) >> first >> second;
  EXPECT_NEAR(first, 1.0 / 11, 1e-14);
  EXPECT_NEAR(second, 7.0 / 11, 1e-14);
}

TEST_F(CgProgram, RefusesUnsuitableMatricesOnce) {
  const std::string general = "coordinate real general";
  expect_failure(solve(general, "2 3 1\n1 1 1\n"), 1, "not square: it has 2 rows and 3 columns");
  expect_failure(solve(general, "2 2 3\n1 1 1\n2 1 5\n2 2 1\n"), 1,
                 "not symmetric: A(1,2) = 0, but A(2,1) = 5");
  expect_failure(solve(general, "2 2 2\n1 1 1\n2 2 -1\n"), 1,
                 "not positive definite: its diagonal entry A(2,2) is -1");
  expect_failure(solve(general, "4000000000000 4000000000000 1\n1 1 1\n"), 1, "A(2,2) is 0");
  expect_failure(solve("array real symmetric", "2 2\n1\n3\n2\n"), 1,
                 "not positive definite: p'Ap = ");
  expect_failure(solve("array real symmetric", "2 2\n1\n-1\n1\n"), 1, "singular");
  expect_failure(solve("coordinate real symmetric", "2 2 4\n1 1 2\n2 1 1\n1 2 1\n2 2 2\n"), 1,
                 "both A(1,2) and A(2,1) are stored");
}

TEST_F(CgProgram, RefusalLeavesAnOldOutputAsItWas) {
  const std::string output = scratch.write("x.mtx", "precious");
  expect_failure(solve("array real symmetric", "2 2\n1\n3\n2\n", "-o " + output), 1, "p'Ap");
  EXPECT_EQ(test::read_file(output), "precious");
}

TEST_F(CgProgram, ReportsThatItDidNotConverge) {
  const auto outcome = run_on(2, "bsp-cg --poisson 32 --max-iterations 5 --json");
  expect_failure(outcome, 1, "no convergence in 5 iterations");
  EXPECT_EQ(json::parse(outcome.out).at("converged"), false);
  expect_failure(run_on(2, "bsp-cg --poisson 64 --tol 1e-30"), 1, "rounding keeps the residual");
}

/// The lower triangle of an n x n matrix with the entries `at(row, column)`.
template <class At>
std::string symmetric_array(int n, At at) {
  std::string text = fmt::format("%%MatrixMarket matrix array real symmetric\n{0} {0}\n", n);
  for (int column = 0; column < n; ++column) {
    for (int row = column; row < n; ++row) text += fmt::format("{}\n", at(row, column));
  }
  return text;
}

TEST_F(CgProgram, GoesOnForAsLongAsTheResidualFalls) {
  // The eigenvectors are sines, and the eigenvalues fall from 1 to 1e-8 in equal ratios.
  constexpr int n = 120;
  const std::string matrix = symmetric_array(n, [](int row, int column) {
    const double angle = std::acos(-1.0) / (n + 1);
    double sum = 0;
    for (int k = 1; k <= n; ++k)
      sum += std::pow(1e-8, 1.0 * (n - k) / n) * std::sin(angle * k * (row + 1)) *
             std::sin(angle * k * (column + 1));
    return sum;
  });
  const std::string rhs =
      fmt::format("%%MatrixMarket matrix coordinate real general\n{} 1 1\n7 1 1\n", n);
  const auto outcome = test::run(fmt::format(
      "bsp-cg {} --rhs {} --json", scratch.write("a.mtx", matrix), scratch.write("b.mtx", rhs)));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_GT(json::parse(outcome.out).at("iterations"), 10 * n);
}

TEST_F(CgProgram, EndsWhenTheResidualNoLongerFalls) {
  // Hilbert's matrix, shifted just enough to stay positive definite in spite of rounding.
  const std::string matrix = symmetric_array(60, [](int row, int column) {
    return (1.0 / (row + column + 1)) + (row == column ? 1e-15 : 0);
  });
  const std::string rhs = "%%MatrixMarket matrix coordinate real general\n60 1 1\n7 1 1\n";
  expect_failure(test::run(fmt::format("bsp-cg {} --rhs {}", scratch.write("a.mtx", matrix),
                                       scratch.write("b.mtx", rhs))),
                 1, "the matrix is singular or nearly so");
}

TEST_F(CgProgram, WrongUsageIsPrintedOnceWithStatus2) {
  expect_failure(run_on(2, "bsp-cg"), 2, "give either");
  expect_failure(run_on(2, "bsp-cg --poisson 0"), 2, "'0' is not a whole number of at least 1");
  expect_failure(run_on(2, "bsp-cg --poisson 4 --tol nan"), 2, "'nan' is not a number above 0");
}

}  // namespace
