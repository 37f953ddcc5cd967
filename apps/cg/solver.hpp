#pragma once

#include <cstdint>

#include <bsp/runtime/world.hpp>

#include "cg/matrix.hpp"
#include "common/processor.hpp"

namespace apps::cg {

struct Stopping {
  double tolerance = 1e-8;
  std::int64_t max_iterations = 0;
};

struct Solution {
  /// This rank's part.
  Eigen::VectorXd x;
  std::int64_t iterations = 0;
  /// |b - A x| / |b|, computed from x and not by the recurrence.
  double relative_residual = 0;
  bool converged = false;
};

/// Collective: Jacobi-preconditioned conjugate gradients from x = 0.
/// Throws Refusal if the matrix shows itself not positive definite.
/// Cost: three supersteps an iteration, with h = the halo, p - 1 and 2 (p - 1).
[[nodiscard]] Solution solve(bsp::World& world, const Matrix& matrix, const Eigen::VectorXd& b,
                             const Stopping& stopping, Processor processor = Processor::cpu);

}  // namespace apps::cg
