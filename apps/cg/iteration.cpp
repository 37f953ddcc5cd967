#include "cg/iteration.hpp"

#include <array>

#include <fmt/format.h>

#include <bsp/collectives/reduce.hpp>

#include "common/application.hpp"

namespace apps::cg {

void BspNetwork::fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                              const bsp::Site& site) {
  halo_.exchange(owned, ghosts, site);
}

void BspNetwork::sum(std::span<double> terms, const bsp::Site& site) {
  bsp::all_reduce(world_, terms, std::plus{}, site);
}

Iteration::Iteration(Network& network, const Matrix& matrix, Eigen::VectorXd b)
    : matrix_(matrix),
      n_(matrix.local.rows()),
      inverse_diagonal_(matrix.diagonal.cwiseInverse()),
      b_(std::move(b)),
      q_(n_),
      p_(Eigen::VectorXd::Zero(matrix.local.cols())) {
  reset(network);
}

void Iteration::reset(Network& network) {
  x_.setZero(n_);
  r_ = b_;
  restart(network);
}

void Iteration::step(Network& network, std::int64_t number) {
  multiply(network, "halo");
  declare_vector_work(network, 2, 2);
  double curvature = p_.head(n_).dot(q_);
  network.sum({&curvature, 1}, "p'Ap");
  if (curvature <= 0) {
    throw Refusal(fmt::format("the matrix is not positive definite: p'Ap = {:g} in iteration {}",
                              curvature, number));
  }
  const double alpha = rz_ / curvature;
  x_ += alpha * p_.head(n_);
  r_ -= alpha * q_;
  declare_vector_work(network, 4, 6);

  const double old_rz = rz_;
  precondition(network, "residual");
  p_.head(n_) = q_ + (rz_ / old_rz) * p_.head(n_);
  declare_vector_work(network, 2, 3);
}

void Iteration::recompute_residual(Network& network) {
  p_.head(n_) = x_;
  multiply(network, "check halo");
  r_ = b_ - q_;
  declare_vector_work(network, 1, 3);
  restart(network);
}

void Iteration::restart(Network& network) {
  precondition(network, "check residual");
  p_.head(n_) = q_;
}

void Iteration::multiply(Network& network, const char* label) {
  const std::span<double> p(p_.data(), p_.size());
  network.fetch_ghosts(p.first(n_), p.subspan(n_), label);
  q_.noalias() = matrix_.local * p_;
  const auto entries = static_cast<double>(matrix_.local.nonZeros());
  network.work(2 * entries, (12 * entries) + (20 * static_cast<double>(n_)));
}

void Iteration::precondition(Network& network, const char* label) {
  q_ = inverse_diagonal_.cwiseProduct(r_);
  std::array sums{r_.dot(q_), r_.squaredNorm()};
  declare_vector_work(network, 5, 6);
  network.sum(sums, label);
  rz_ = sums[0];
  rr_ = sums[1];
  if (!std::isfinite(rz_ + rr_)) throw Refusal("the iteration overflowed; scale the matrix");
}

void Iteration::declare_vector_work(Network& network, double flops_per_row,
                                    double words_per_row) const {
  const auto rows = static_cast<double>(n_);
  network.work(flops_per_row * rows, 8 * words_per_row * rows);
}

}  // namespace apps::cg
