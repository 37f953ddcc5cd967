#pragma once

#include <algorithm>
#include <cstdint>

#include <bsp/runtime/world.hpp>

#include "cg/matrix.hpp"
#include "common/processor.hpp"

namespace apps::cg {

/// When the solver stops.
struct Stopping {
  double tolerance = 1e-8;
  /// If negative, the iterations are unlimited, and the solver stops when it makes no more
  /// progress.
  std::int64_t max_iterations = -1;
  /// Without `max_iterations`, these limit the iterations for one halving of the residual. Exact
  /// arithmetic would need at most n in all. With rounding, the count depends on the condition
  /// number: at 1e12, one halving can take over 10,000 iterations on 100 rows.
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
  /// Set if the solver stopped because the residual had not halved within
  /// `most_iterations_without_progress` iterations.
  bool has_stagnated = false;
};

/// Collective: Jacobi-preconditioned conjugate gradients from x = 0. Throws Refusal if the matrix
/// turns out not to be positive definite.
/// Cost: three supersteps per iteration, whose h is the halo, p - 1 and 2 (p - 1) words.
[[nodiscard]] Solution solve(bsp::World& world, const Matrix& matrix, const Eigen::VectorXd& b,
                             const Stopping& stopping, Processor processor = Processor::cpu);

}  // namespace apps::cg
