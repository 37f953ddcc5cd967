#pragma once

#include <algorithm>
#include <cstdint>

#include <bsp/runtime/world.hpp>

#include "cg/matrix.hpp"
#include "common/processor.hpp"

namespace apps::cg {

struct Stopping {
  double tolerance = 1e-8;
  /// If negative, there is no such limit, and the solver stops once it makes no progress.
  std::int64_t max_iterations = -1;
  /// Exact arithmetic would need at most n iterations. With rounding, the count depends on the
  /// condition number: at 1e12, one halving of the residual can take over 10,000 on 100 rows.
  std::int64_t least_iterations_per_halving = 100'000;
  std::int64_t iterations_per_halving_and_row = 10;

  [[nodiscard]] std::int64_t most_iterations_without_progress(std::int64_t n) const {
    return std::max(iterations_per_halving_and_row * n, least_iterations_per_halving);
  }
};

struct Solution {
  /// This rank's part.
  Eigen::VectorXd x;
  std::int64_t iterations = 0;
  /// |b - A x| / |b|, computed from x and not by the recurrence.
  double relative_residual = 0;
  bool converged = false;
  /// It stopped since the residual had not halved in `most_iterations_without_progress`.
  bool has_stagnated = false;
};

/// Collective: Jacobi-preconditioned conjugate gradients from x = 0.
/// Throws Refusal if the matrix shows itself not positive definite.
/// Cost: three supersteps an iteration, with h = the halo, p - 1 and 2 (p - 1).
[[nodiscard]] Solution solve(bsp::World& world, const Matrix& matrix, const Eigen::VectorXd& b,
                             const Stopping& stopping, Processor processor = Processor::cpu);

}  // namespace apps::cg
