#include "cg/solver.hpp"

#include <algorithm>
#include <cmath>

#include <bsp/bsp.hpp>

#include "cg/iteration.hpp"

namespace apps::cg {
using Eigen::VectorXd;

Solution solve(bsp::World& world, const Matrix& matrix, const VectorXd& b,
               const Stopping& stopping) {
  const double largest = bsp::all_reduce(world, b.size() == 0 ? 0.0 : b.cwiseAbs().maxCoeff(),
                                         std::ranges::max, "scale");
  if (largest == 0) return {.x = b, .converged = true};

  // Keeps the squares of a very small or large b in range. A power of two changes no digit.
  const double scale = std::scalbn(1.0, std::ilogb(largest));
  BspNetwork network(world, matrix);
  Iteration iteration(network, matrix, b / scale);
  const double b_norm = iteration.residual_norm();
  const auto residual = [&] { return iteration.residual_norm() / b_norm; };
  // Below this the recurrence says nothing about x, and its squares would vanish in the end.
  const double recurrence_goal = std::max(stopping.tolerance, 1e-18);

  Solution solution;
  while (residual() > stopping.tolerance && solution.iterations < stopping.max_iterations) {
    const double residual_before = residual();
    while (residual() > recurrence_goal && solution.iterations < stopping.max_iterations) {
      iteration.step(network, ++solution.iterations);
    }
    iteration.recompute_residual(network);
    if (residual() >= residual_before) break;
  }
  solution.x = iteration.x() * scale;
  solution.relative_residual = residual();
  solution.converged = residual() <= stopping.tolerance;
  return solution;
}

}  // namespace apps::cg
