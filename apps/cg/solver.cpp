#include "cg/solver.hpp"

#include <algorithm>
#include <cmath>

#include <bsp/bsp.hpp>

#include "cg/iteration.hpp"

namespace apps::cg {
using Eigen::VectorXd;

namespace {

std::unique_ptr<Vectors> make_vectors(bsp::World& world, BspNetwork& network, const Matrix& matrix,
                                      const VectorXd& b, Processor processor) {
  const std::span<const double> own_b(b.data(), b.size());
  if (processor == Processor::cpu) return make_cpu_vectors(matrix, own_b);
  const auto entries = static_cast<std::size_t>(matrix.local.nonZeros());
  const SparseRows rows{{matrix.local.outerIndexPtr(), own_b.size() + 1},
                        {matrix.local.innerIndexPtr(), entries},
                        {matrix.local.valuePtr(), entries},
                        {matrix.diagonal.data(), own_b.size()}};
  return make_gpu_vectors(world, network.halo(), rows, own_b);
}

/// The last iteration at which the residual had halved.
struct Progress {
  double residual = 1;
  std::int64_t iteration = 0;
};

}  // namespace

Solution solve(bsp::World& world, const Matrix& matrix, const VectorXd& b, const Stopping& stopping,
               Processor processor) {
  const double largest = bsp::all_reduce(world, b.size() == 0 ? 0.0 : b.cwiseAbs().maxCoeff(),
                                         std::ranges::max, "scale");
  if (largest == 0) return {.x = b, .converged = true};

  // Scaling keeps the squares of a very small or large b in range. A power of two scales exactly.
  const double scale = std::scalbn(1.0, std::ilogb(largest));
  BspNetwork network(world, matrix);
  Iteration iteration(network, make_vectors(world, network, matrix, b / scale, processor));
  const double b_norm = iteration.residual_norm();
  const auto residual = [&] { return iteration.residual_norm() / b_norm; };
  // Below 1e-18 the recurrence's residual says nothing about x, and its square eventually
  // underflows.
  const double recurrence_goal = std::max(stopping.tolerance, 1e-18);

  Solution solution;
  Progress progress;
  const auto may_go_on = [&] {
    if (stopping.max_iterations >= 0) return solution.iterations < stopping.max_iterations;
    solution.has_stagnated = solution.iterations - progress.iteration >=
                             stopping.most_iterations_without_progress(matrix.rows.n);
    return !solution.has_stagnated;
  };
  while (residual() > stopping.tolerance && may_go_on()) {
    const double residual_before = residual();
    while (residual() > recurrence_goal && may_go_on()) {
      iteration.step(network, ++solution.iterations);
      if (residual() <= progress.residual / 2) progress = {residual(), solution.iterations};
    }
    iteration.recompute_residual(network);
    if (solution.has_stagnated || residual() >= residual_before) break;
    // The true residual may exceed the recurrence's, so further progress is measured from it.
    if (residual() <= residual_before / 2) progress = {residual(), solution.iterations};
  }
  solution.x = VectorXd::Map(iteration.x().data(), b.size()) * scale;
  solution.relative_residual = residual();
  solution.converged = residual() <= stopping.tolerance;
  return solution;
}

}  // namespace apps::cg
