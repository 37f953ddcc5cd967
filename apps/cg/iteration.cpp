#include "cg/iteration.hpp"

#include <fmt/format.h>

#include "common/application.hpp"

namespace apps::cg {

Iteration::Iteration(Network& network, std::unique_ptr<Vectors> vectors)
    : vectors_(std::move(vectors)) {
  reset(network);
}

void Iteration::reset(Network& network) {
  vectors_->reset();
  restart(network);
}

void Iteration::step(Network& network, std::int64_t number) {
  vectors_->multiply(network, "halo");
  double curvature = vectors_->curvature(network);
  network.sum({&curvature, 1}, "p'Ap");
  if (curvature <= 0) {
    throw Refusal(fmt::format("the matrix is not positive definite: p'Ap = {:g} in iteration {}",
                              curvature, number));
  }

  const double old_rz = rz_;
  const double alpha = rz_ / curvature;
  vectors_->lower_residual(network, alpha);
  std::array sums = vectors_->precondition(network);
  // No later step needs x, so its update can hide this reduction without changing a bit.
  network.sum_during(sums, "residual", [&](bsp::FunctionRef<void()> test) {
    vectors_->advance(network, alpha, test);
  });
  take(sums);
  vectors_->turn(network, rz_ / old_rz);
}

void Iteration::recompute_residual(Network& network) {
  vectors_->set_p_to_x();
  vectors_->multiply(network, "check halo");
  vectors_->set_r_to_b_minus_q(network);
  restart(network);
}

void Iteration::restart(Network& network) {
  std::array sums = vectors_->precondition(network);
  network.sum(sums, "check residual");
  take(sums);
  vectors_->set_p_to_q();
}

void Iteration::take(const std::array<double, 2>& sums) {
  rz_ = sums[0];
  rr_ = sums[1];
  if (!std::isfinite(rz_ + rr_)) throw Refusal("the iteration overflowed; scale the matrix");
}

}  // namespace apps::cg
