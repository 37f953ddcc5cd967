#include "cg/solver.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bsp/bsp.hpp>

#include "common/application.hpp"

namespace apps::cg {
namespace {

using Eigen::VectorXd;

class Iteration {
 public:
  Iteration(bsp::World& world, const Matrix& matrix, VectorXd b)
      : world_(world),
        matrix_(matrix),
        n_(matrix.local.rows()),
        halo_(world, matrix.rows.distribution, matrix.ghosts, "plan halo"),
        inverse_diagonal_(matrix.diagonal.cwiseInverse()),
        b_(std::move(b)),
        x_(VectorXd::Zero(n_)),
        r_(b_),
        q_(n_),
        p_(VectorXd::Zero(matrix.local.cols())) {
    restart();
  }

  [[nodiscard]] const VectorXd& x() const { return x_; }
  [[nodiscard]] double residual_norm() const { return std::sqrt(rr_); }

  void step(std::int64_t number) {
    multiply("halo");
    declare_vector_work(2, 2);
    const double curvature = bsp::all_reduce(world_, p_.head(n_).dot(q_), std::plus{}, "p'Ap");
    if (curvature <= 0) {
      throw Refusal(fmt::format("the matrix is not positive definite: p'Ap = {:g} in iteration {}",
                                curvature, number));
    }
    const double alpha = rz_ / curvature;
    x_ += alpha * p_.head(n_);
    r_ -= alpha * q_;
    declare_vector_work(4, 6);

    const double old_rz = rz_;
    precondition("residual");
    p_.head(n_) = q_ + (rz_ / old_rz) * p_.head(n_);
    declare_vector_work(2, 3);
  }

  /// Rounding lets the recurrence drift from b - A x. This starts afresh from the true residual.
  void recompute_residual() {
    p_.head(n_) = x_;
    multiply("check halo");
    r_ = b_ - q_;
    declare_vector_work(1, 3);
    restart();
  }

 private:
  void restart() {
    precondition("check residual");
    p_.head(n_) = q_;
  }

  /// q = A p.
  void multiply(const char* label) {
    const std::span<double> p(p_.data(), p_.size());
    halo_.exchange(p.first(n_), p.subspan(n_), label);
    q_.noalias() = matrix_.local * p_;
    const auto entries = static_cast<double>(matrix_.local.nonZeros());
    world_.work(2 * entries, (12 * entries) + (20 * static_cast<double>(n_)));
  }

  /// Leaves the preconditioned residual z in q, which is free by now, and sums r'z and r'r.
  void precondition(const char* label) {
    q_ = inverse_diagonal_.cwiseProduct(r_);
    std::array sums{r_.dot(q_), r_.squaredNorm()};
    declare_vector_work(5, 6);
    bsp::all_reduce(world_, sums, std::plus{}, label);
    rz_ = sums[0];
    rr_ = sums[1];
    if (!std::isfinite(rz_ + rr_)) throw Refusal("the iteration overflowed; scale the matrix");
  }

  void declare_vector_work(double flops_per_row, double words_per_row) {
    const auto rows = static_cast<double>(n_);
    world_.work(flops_per_row * rows, 8 * words_per_row * rows);
  }

  bsp::World& world_;
  const Matrix& matrix_;
  Eigen::Index n_;
  bsp::Halo halo_;
  VectorXd inverse_diagonal_;
  VectorXd b_;
  VectorXd x_;
  VectorXd r_;
  VectorXd q_;
  VectorXd p_;  // with the ghosts after this rank's entries
  double rz_ = 0;
  double rr_ = 0;
};

}  // namespace

Solution solve(bsp::World& world, const Matrix& matrix, const VectorXd& b,
               const Stopping& stopping) {
  const double largest = bsp::all_reduce(world, b.size() == 0 ? 0.0 : b.cwiseAbs().maxCoeff(),
                                         std::ranges::max, "scale");
  if (largest == 0) return {.x = b, .converged = true};

  // Keeps the squares of a very small or large b in range. A power of two changes no digit.
  const double scale = std::scalbn(1.0, std::ilogb(largest));
  Iteration iteration(world, matrix, b / scale);
  const double b_norm = iteration.residual_norm();
  const auto residual = [&] { return iteration.residual_norm() / b_norm; };
  // Below this the recurrence says nothing about x, and its squares would vanish in the end.
  const double recurrence_goal = std::max(stopping.tolerance, 1e-18);

  Solution solution;
  while (residual() > stopping.tolerance && solution.iterations < stopping.max_iterations) {
    const double residual_before = residual();
    while (residual() > recurrence_goal && solution.iterations < stopping.max_iterations) {
      iteration.step(++solution.iterations);
    }
    iteration.recompute_residual();
    if (residual() >= residual_before) break;
  }
  solution.x = iteration.x() * scale;
  solution.relative_residual = residual();
  solution.converged = residual() <= stopping.tolerance;
  return solution;
}

}  // namespace apps::cg
