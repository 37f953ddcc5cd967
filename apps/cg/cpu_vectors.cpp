#include "cg/matrix.hpp"
#include "cg/vectors.hpp"

namespace apps::cg {
namespace {

using Eigen::VectorXd;

class CpuVectors final : public Vectors {
 public:
  CpuVectors(const Matrix& matrix, std::span<const double> b)
      : matrix_(matrix),
        n_(matrix.local.rows()),
        inverse_diagonal_(matrix.diagonal.cwiseInverse()),
        b_(VectorXd::Map(b.data(), n_)),
        q_(n_),
        p_(VectorXd::Zero(matrix.local.cols())) {}

  [[nodiscard]] std::span<const double> x() const override { return {x_.data(), x_.data() + n_}; }

  void reset() override {
    x_.setZero(n_);
    r_ = b_;
  }

  void multiply(Network& network, const char* label) override {
    const std::span<double> p(p_.data(), p_.size());
    network.fetch_ghosts(p.first(n_), p.subspan(n_), label);
    q_.noalias() = matrix_.local * p_;
    const auto entries = static_cast<double>(matrix_.local.nonZeros());
    network.work(2 * entries, (12 * entries) + (20 * static_cast<double>(n_)));
  }

  [[nodiscard]] double curvature(Network& network) override {
    declare_work(network, 2, 2);
    return p_.head(n_).dot(q_);
  }

  void advance(Network& network, double alpha) override {
    x_ += alpha * p_.head(n_);
    r_ -= alpha * q_;
    declare_work(network, 4, 6);
  }

  [[nodiscard]] std::array<double, 2> precondition(Network& network) override {
    q_ = inverse_diagonal_.cwiseProduct(r_);
    declare_work(network, 5, 6);
    return {r_.dot(q_), r_.squaredNorm()};
  }

  void turn(Network& network, double beta) override {
    p_.head(n_) = q_ + beta * p_.head(n_);
    declare_work(network, 2, 3);
  }

  void set_p_to_q() override { p_.head(n_) = q_; }
  void set_p_to_x() override { p_.head(n_) = x_; }

  void set_r_to_b_minus_q(Network& network) override {
    r_ = b_ - q_;
    declare_work(network, 1, 3);
  }

 private:
  void declare_work(Network& network, double flops_per_row, double words_per_row) const {
    const auto rows = static_cast<double>(n_);
    network.work(flops_per_row * rows, 8 * words_per_row * rows);
  }

  const Matrix& matrix_;
  Eigen::Index n_;
  VectorXd inverse_diagonal_;
  VectorXd b_;
  VectorXd x_;
  VectorXd r_;
  VectorXd q_;
  VectorXd p_;  // with the ghosts after this rank's entries
};

}  // namespace

std::unique_ptr<Vectors> make_cpu_vectors(const Matrix& matrix, std::span<const double> b) {
  return std::make_unique<CpuVectors>(matrix, b);
}

}  // namespace apps::cg
