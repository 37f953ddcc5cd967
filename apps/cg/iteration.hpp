#pragma once

#include <cmath>
#include <cstdint>

#include "cg/vectors.hpp"

namespace apps::cg {

/// Jacobi-preconditioned conjugate gradients. All that takes a Network is collective.
class Iteration {
 public:
  Iteration(Network& network, std::unique_ptr<Vectors> vectors);

  [[nodiscard]] std::span<const double> x() const { return vectors_->x(); }
  [[nodiscard]] double residual_norm() const { return std::sqrt(rr_); }

  /// Starts from x = 0.
  void reset(Network& network);

  /// `number` is for messages. Throws Refusal if the matrix shows itself not positive definite.
  void step(Network& network, std::int64_t number);

  /// Rounding lets the recurrence drift from b - A x. This starts afresh from the true residual.
  void recompute_residual(Network& network);

 private:
  void restart(Network& network);
  /// Leaves the preconditioned residual z in q, which is free by now, and sums r'z and r'r.
  void precondition(Network& network, const char* label);

  std::unique_ptr<Vectors> vectors_;
  double rz_ = 0;
  double rr_ = 0;
};

}  // namespace apps::cg
