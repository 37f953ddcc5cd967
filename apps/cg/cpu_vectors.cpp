#include "cg/matrix.hpp"
#include "cg/vectors.hpp"

namespace apps::cg {
namespace {

using Eigen::VectorXd;

// Out of line, so that every Network runs the same machine code, and bsp-bench compares only those.
[[gnu::noinline]] void multiply_band(const Matrix& matrix, Eigen::Index first, Eigen::Index count,
                                     const double* p, double* q) {
  const int* starts = matrix.local.outerIndexPtr();
  const int* columns = matrix.local.innerIndexPtr();
  const double* values = matrix.local.valuePtr();
  for (Eigen::Index row = first; row < first + count; ++row) {
    double sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * p[columns[k]];
    q[row] = sum;
  }
}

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
    network.fetch_ghosts(p.first(n_), p.subspan(n_), label, [&](bsp::FunctionRef<void()> test) {
      multiply_rows(network, false, test);
    });
    multiply_rows(network, true, [] {});
  }

  [[nodiscard]] double curvature(Network& network) override {
    declare_work(network, 2, 2);
    return p_.head(n_).dot(q_);
  }

  void lower_residual(Network& network, double alpha) override {
    r_ -= alpha * q_;
    declare_work(network, 2, 3);
  }

  void advance(Network& network, double alpha, bsp::FunctionRef<void()> now_and_then) override {
    constexpr Eigen::Index rows_between_calls = 65'536;
    for (Eigen::Index first = 0; first < n_; first += rows_between_calls) {
      if (first > 0) now_and_then();
      const Eigen::Index count = std::min(rows_between_calls, n_ - first);
      x_.segment(first, count) += alpha * p_.segment(first, count);
    }
    declare_work(network, 2, 3);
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
  /// q = A p for the rows that use ghosts, or for the others.
  void multiply_rows(Network& network, bool uses_ghosts, bsp::FunctionRef<void()> now_and_then) {
    constexpr Eigen::Index rows_between_calls = 16'384;
    const int* starts = matrix_.local.outerIndexPtr();
    Eigen::Index rows = 0;
    double entries = 0;
    for (const auto& [first, count, has_ghosts] : matrix_.row_runs) {
      if (has_ghosts != uses_ghosts) continue;
      for (Eigen::Index done = 0; done < count;) {
        const Eigen::Index band =
            std::min(count - done, rows_between_calls - (rows % rows_between_calls));
        multiply_band(matrix_, first + done, band, p_.data(), q_.data());
        done += band;
        rows += band;
        if (rows % rows_between_calls == 0) now_and_then();
      }
      entries += starts[first + count] - starts[first];
    }
    network.work(2 * entries, (12 * entries) + (20 * static_cast<double>(rows)));
  }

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
