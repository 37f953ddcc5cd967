#pragma once

#include <cmath>
#include <cstdint>

#include "cg/vectors.hpp"

namespace apps::cg {

/// The state and the steps of Jacobi-preconditioned conjugate gradients. Every function that takes
/// a Network is collective.
class Iteration {
 public:
  Iteration(Network& network, std::unique_ptr<Vectors> vectors);

  [[nodiscard]] std::span<const double> x() const { return vectors_->x(); }
  [[nodiscard]] double residual_norm() const { return std::sqrt(rr_); }

  /// Starts from x = 0.
  void reset(Network& network);

  /// Performs one iteration. Throws Refusal, with `number` in the message, if the matrix turns out
  /// not to be positive definite.
  void step(Network& network, std::int64_t number);

  /// Restarts from the true residual b - A x, from which the recurrence drifts through rounding.
  void recompute_residual(Network& network);

 private:
  void restart(Network& network);
  /// Takes r'z and r'r, summed over all ranks.
  void take(const std::array<double, 2>& sums);

  std::unique_ptr<Vectors> vectors_;
  double rz_ = 0;
  double rr_ = 0;
};

}  // namespace apps::cg
