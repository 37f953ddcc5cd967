#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include <bsp/distribution/halo.hpp>

#include "cg/matrix.hpp"

namespace apps::cg {

/// What an iteration needs of the other ranks. The benchmark also has one in plain MPI.
class Network {
 public:
  virtual void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                            const bsp::Site& site) = 0;
  virtual void sum(std::span<double> terms, const bsp::Site& site) = 0;
  virtual void work(double flops, double bytes) = 0;

 protected:
  ~Network() = default;
};

class BspNetwork final : public Network {
 public:
  /// Collective.
  BspNetwork(bsp::World& world, const Matrix& matrix)
      : world_(world), halo_(world, matrix.rows.distribution, matrix.ghosts, "plan halo") {}

  void fetch_ghosts(std::span<const double> owned, std::span<double> ghosts,
                    const bsp::Site& site) override;
  void sum(std::span<double> terms, const bsp::Site& site) override;
  void work(double flops, double bytes) override { world_.work(flops, bytes); }

 private:
  bsp::World& world_;
  bsp::Halo halo_;
};

/// The vectors and kernels of Jacobi-preconditioned conjugate gradients. All that takes a Network
/// is collective.
class Iteration {
 public:
  Iteration(Network& network, const Matrix& matrix, Eigen::VectorXd b);

  [[nodiscard]] const Eigen::VectorXd& x() const { return x_; }
  [[nodiscard]] double residual_norm() const { return std::sqrt(rr_); }

  /// Starts from x = 0.
  void reset(Network& network);
  /// `number` is for messages. Throws Refusal if the matrix shows itself not positive definite.
  void step(Network& network, std::int64_t number);
  /// Rounding lets the recurrence drift from b - A x. This starts afresh from the true residual.
  void recompute_residual(Network& network);

 private:
  void restart(Network& network);
  /// q = A p.
  void multiply(Network& network, const char* label);
  /// Leaves the preconditioned residual z in q, which is free by now, and sums r'z and r'r.
  void precondition(Network& network, const char* label);
  void declare_vector_work(Network& network, double flops_per_row, double words_per_row) const;

  const Matrix& matrix_;
  Eigen::Index n_;
  Eigen::VectorXd inverse_diagonal_;
  Eigen::VectorXd b_;
  Eigen::VectorXd x_;
  Eigen::VectorXd r_;
  Eigen::VectorXd q_;
  Eigen::VectorXd p_;  // with the ghosts after this rank's entries
  double rz_ = 0;
  double rr_ = 0;
};

}  // namespace apps::cg
